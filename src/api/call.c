#include "api/call.h"

#include "base/fatal_exit.h"
#include "object/errhandler.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *noun, *null_name;
    const void *null_handle;
    int error_class;
} kinds[] = {
    [OBJECT_COMM] = {"communicator", "MPI_COMM_NULL", MPI_COMM_NULL, MPI_ERR_COMM},
    [OBJECT_DATATYPE] = {"datatype", "MPI_DATATYPE_NULL", MPI_DATATYPE_NULL, MPI_ERR_TYPE},
    [OBJECT_ERRHANDLER] = {"error handler", "MPI_ERRHANDLER_NULL", MPI_ERRHANDLER_NULL,
                           MPI_ERR_ERRHANDLER},
    [OBJECT_FILE] = {"file", "MPI_FILE_NULL", MPI_FILE_NULL, MPI_ERR_FILE},
    [OBJECT_GROUP] = {"group", "MPI_GROUP_NULL", MPI_GROUP_NULL, MPI_ERR_GROUP},
    [OBJECT_INFO] = {"info object", "MPI_INFO_NULL", MPI_INFO_NULL, MPI_ERR_INFO},
    [OBJECT_MESSAGE] = {"message", "MPI_MESSAGE_NULL", MPI_MESSAGE_NULL, MPI_ERR_REQUEST},
    [OBJECT_OP] = {"operation", "MPI_OP_NULL", MPI_OP_NULL, MPI_ERR_OP},
    [OBJECT_REQUEST] = {"request", "MPI_REQUEST_NULL", MPI_REQUEST_NULL, MPI_ERR_REQUEST},
    [OBJECT_SESSION] = {"session", "MPI_SESSION_NULL", MPI_SESSION_NULL, MPI_ERR_SESSION},
    [OBJECT_WIN] = {"window", "MPI_WIN_NULL", MPI_WIN_NULL, MPI_ERR_WIN},
};

int call_bad_handle(const char *argument, const void *handle, enum object_kind kind)
{
    if (handle == kinds[kind].null_handle)
        return fail(kinds[kind].error_class, "%s is %s; pass a valid %s", argument,
                    kinds[kind].null_name, kinds[kind].noun);
    if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
        if (kind == OBJECT_COMM)
            return fail(MPI_ERR_COMM, "%s is %s, which exists only from MPI_Init to MPI_Finalize",
                        argument, handle == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    abi_mix_note_handle((uintptr_t)handle);
    return fail(kinds[kind].error_class,
                "%s is %#" PRIxPTR ", which is not a live %s; was it freed, or never set?",
                argument, (uintptr_t)handle, kinds[kind].noun);
}

int call_null_pointer(const char *argument)
{
    return fail(MPI_ERR_ARG, "%s is a null pointer; pass a valid address", argument);
}

int call_negative_count(const char *argument, int64_t value)
{
    return fail(MPI_ERR_COUNT, "%s is %" PRId64 "; it must not be negative", argument, value);
}

static int outside_mpi(void)
{
    return fail(MPI_ERR_OTHER, "%s",
                runtime_world_is_finalized() ? "called after MPI_Finalize; move the call before it"
                                             : "called before MPI_Init; call that first");
}

static struct object *take_blamed_object(void)
{
    struct thread *thread = thread_self();
    uint32_t index = thread->blamed_object;
    thread->blamed_object = 0;
    struct object *object = NULL;
    for (enum object_kind kind = OBJECT_COMM; !object && kind <= OBJECT_WIN; kind++)
        object = object_find(index, kind);
    return object && (object->errhandler || object->kind == OBJECT_ERRHANDLER) ? object : NULL;
}

int call_raise(const char *name, int error, struct error_owner owner)
{
    abi_mix_check(name, error);
    if (thread_self()->blamed_object == (uintptr_t)MPI_FILE_NULL)
        owner = (struct error_owner){(uintptr_t)MPI_FILE_NULL, OBJECT_FILE};
    struct object *object = take_blamed_object();
    if (!object && owner.kind != OBJECT_NONE)
        object = object_find(owner.index, owner.kind);
    check_mode_may_not_end();
    return errhandler_raise(object, object ? object->kind : owner.kind, name, error);
}

int call_refuse(const char *name, struct error_owner owner)
{
    if (fatal_exit_has_begun()) {
        /* A destructor that finalises or frees may have streams to close afterwards. */
        if (fatal_exit_is_mine() && (strcasestr(name, "finalize") || strcasestr(name, "free")))
            return MPI_SUCCESS;
        fatal_exit_again();
    }
    call_begin(name);
    return call_raise(name, outside_mpi(), owner);
}

static void refuse_all_calls(void)
{
    atomic_store_explicit(&entry_mode, ENTRY_CLOSED, memory_order_relaxed);
}

__attribute__((constructor)) static void prepare_for_fatal_exit(void)
{
    fatal_exit_run_handlers(refuse_all_calls);
}
