/* Opening files, their state, and data representations. */
#include "api/call.h"
#include "datatype/recipe.h"
#include "io/file.h"
#include "object/errhandler.h"

#include <string.h>

/* For errors that no file is left to take. The handler is called with MPI_FILE_NULL. */
static void blame_handler(const struct errhandler *errhandler)
{
    call_blame((uint32_t)(uintptr_t)handle_of(errhandler));
}

static int api_file_open(struct comm *comm, const char *filename, int amode, struct info *info,
                         struct file **fh)
{
    int error;
    if (!comm || comm_is_inter(comm))
        error = fail(MPI_ERR_COMM, "comm is %s; pass an intracommunicator",
                     comm ? "an intercommunicator" : "null, freed or never set");
    else if (!filename)
        error = call_null_pointer("filename");
    else
        error = file_open(comm, filename, amode, info, fh);
    return call_blame_if(error, (uint32_t)(uintptr_t)MPI_FILE_NULL);
}

static int api_file_close(struct file **fh)
{
    static struct object last_failed; /* keeps that file's handler alive for the raising */
    struct errhandler *errhandler = errhandler_of(&(*fh)->object);
    int error = file_close(*fh);
    *fh = NULL;
    if (error) {
        errhandler_assign(&last_failed, errhandler);
        blame_handler(errhandler);
    }
    errhandler_release(errhandler);
    return error;
}

static int api_file_delete(const char *filename, struct info *info)
{
    (void)info;
    return file_delete(filename);
}

static int api_file_set_size(struct file *fh, MPI_Offset size)
{
    return file_set_size(fh, size);
}

static int api_file_preallocate(struct file *fh, MPI_Offset size)
{
    return file_preallocate(fh, size);
}

static int api_file_get_size(struct file *fh, MPI_Offset *size)
{
    return file_get_size(fh, size);
}

static int api_file_sync(struct file *fh)
{
    return file_sync(fh);
}

static int api_file_get_group(struct file *fh, struct group **group)
{
    *group = group_retain(fh->comm->group);
    return MPI_SUCCESS;
}

static int api_file_get_amode(struct file *fh, int *amode)
{
    *amode = fh->mode;
    return MPI_SUCCESS;
}

static int api_file_set_info(struct file *fh, struct info *info)
{
    file_set_hints(fh, info);
    return MPI_SUCCESS;
}

static int api_file_get_info(struct file *fh, struct info **info_used)
{
    *info_used = file_hints_describe(&fh->hints, fh->name);
    return MPI_SUCCESS;
}

static int api_file_set_atomicity(struct file *fh, int flag)
{
    return file_set_atomicity(fh, flag);
}

static int api_file_get_atomicity(struct file *fh, int *flag)
{
    *flag = fh->is_atomic;
    return MPI_SUCCESS;
}

static int check_view_type(const struct datatype *type, const char *name)
{
    if (!type)
        return fail(MPI_ERR_TYPE, "%s is null, freed or never set; pass a valid datatype", name);
    if (!type->committed)
        return fail(MPI_ERR_TYPE, "%s is not committed; call MPI_Type_commit on it", name);
    return MPI_SUCCESS;
}

static int api_file_set_view(struct file *fh, MPI_Offset disp, struct datatype *etype,
                             struct datatype *filetype, const char *datarep, struct info *info)
{
    int refusal = check_view_type(etype, "etype");
    if (!refusal)
        refusal = check_view_type(filetype, "filetype");
    return file_set_view(fh, refusal, disp, etype, filetype, datarep, info);
}

/* A derived type comes back as a new one, which the program frees. */
static int copy_for_program(struct datatype *type, struct datatype **copy)
{
    if (type->type_class != CLASS_DERIVED) {
        *copy = type;
        return MPI_SUCCESS;
    }
    struct recipe *recipe;
    TRY(recipe_copy(type->recipe, &recipe));
    TRY(datatype_create(recipe, copy));
    datatype_commit(*copy);
    return MPI_SUCCESS;
}

static int api_file_get_view(struct file *fh, MPI_Offset *disp, struct datatype **etype,
                             struct datatype **filetype, char *datarep)
{
    const struct view *view = &fh->view;
    *disp = view->displacement;
    memcpy(datarep, view->representation->name, strlen(view->representation->name) + 1);
    TRY(copy_for_program(view->etype, etype));
    return copy_for_program(view->filetype, filetype);
}

static int api_file_get_type_extent(struct file *fh, struct datatype *datatype, int64_t *extent)
{
    struct datatype *layout;
    TRY(representation_layout(fh->view.representation, datatype, &layout));
    *extent = layout->extent;
    datatype_release(layout);
    return MPI_SUCCESS;
}

static int api_file_seek(struct file *fh, MPI_Offset offset, int whence)
{
    return file_seek(fh, offset, whence);
}

static int api_file_seek_shared(struct file *fh, MPI_Offset offset, int whence)
{
    return file_seek_shared(fh, offset, whence);
}

static int api_file_get_position(struct file *fh, MPI_Offset *offset)
{
    *offset = atomic_load_explicit(&fh->pointer, memory_order_relaxed);
    return file_check_random_access(fh);
}

static int api_file_get_position_shared(struct file *fh, MPI_Offset *offset)
{
    *offset = atomic_load_explicit(&fh->shared->pointer, memory_order_relaxed);
    return MPI_SUCCESS;
}

static int api_file_get_byte_offset(struct file *fh, MPI_Offset offset, MPI_Offset *disp)
{
    int64_t position;
    TRY(view_locate(&fh->view, offset, 0, &position));
    *disp = view_offset_at(&fh->view, position);
    return MPI_SUCCESS;
}

static int invoke_extent(const struct representation *representation, struct datatype *basic,
                         int64_t *extent)
{
    return ((MPI_Datarep_extent_function *)representation->extent)(handle_of(basic), extent,
                                                                   representation->state);
}

static int invoke_conversion(const struct representation *representation, void (*function)(void),
                             void *memory, struct datatype *type, int64_t count, void *stored,
                             int64_t position)
{
    if (representation->takes_large_counts)
        return ((MPI_Datarep_conversion_function_c *)function)(
            memory, handle_of(type), count, stored, position, representation->state);
    return ((MPI_Datarep_conversion_function *)function)(memory, handle_of(type), (int)count,
                                                         stored, position, representation->state);
}

static int register_datarep(const char *name, void (*read)(void), void (*write)(void),
                            MPI_Datarep_extent_function *extent, void *state, bool is_large)
{
    static const struct representation_invoker invoker = {invoke_extent, invoke_conversion};
    if (!extent)
        return call_null_pointer("dtype_file_extent_fn");
    return representation_register(name, &(struct representation){.invoker = &invoker,
                                                                  .read = read,
                                                                  .write = write,
                                                                  .extent = (void (*)(void))extent,
                                                                  .state = state,
                                                                  .takes_large_counts = is_large});
}

static int api_register_datarep(const char *datarep, MPI_Datarep_conversion_function *read,
                                MPI_Datarep_conversion_function *write,
                                MPI_Datarep_extent_function *extent, void *extra_state)
{
    return register_datarep(datarep, (void (*)(void))read, (void (*)(void))write, extent,
                            extra_state, false);
}

static int api_register_datarep_c(const char *datarep, MPI_Datarep_conversion_function_c *read,
                                  MPI_Datarep_conversion_function_c *write,
                                  MPI_Datarep_extent_function *extent, void *extra_state)
{
    return register_datarep(datarep, (void (*)(void))read, (void (*)(void))write, extent,
                            extra_state, true);
}

#include "entries/files.inc"
