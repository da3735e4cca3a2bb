/* The steps of check_mode.h for files. */
#include "api/check_mode.h"

#include "api/arguments.h"
#include "api/status.h"
#include "base/settings.h"
#include "check/files.h"

#include <inttypes.h>
#include <stdio.h>

/* NULL without --check. */
static struct file *file_to_check(MPI_File handle)
{
    return settings.check ? handle_object(handle, OBJECT_FILE) : NULL;
}

void check_mode_after_open(struct checked_call *call, MPI_File handle)
{
    files_adopt(handle_object(handle, OBJECT_FILE), check_mode_site(call));
}

void check_mode_file_collective(struct checked_call *call, MPI_File handle)
{
    struct file *file = file_to_check(handle);
    if (file)
        files_check_collective(file, check_mode_site(call), "", call->form == CHECKED_BLOCKING);
}

void check_mode_set_view(struct checked_call *call, MPI_File handle, MPI_Datatype etype,
                         const char *datarep)
{
    struct file *file = file_to_check(handle);
    const struct datatype *type = handle_object(etype, OBJECT_DATATYPE);
    char terms[96] = "";
    if (!file || !datarep)
        return;
    if (type)
        snprintf(terms, sizeof terms, "datarep \"%.32s\" and an etype of extent %" PRId64, datarep,
                 type->extent);
    files_check_collective(file, check_mode_site(call), terms, true);
}

void check_mode_file_idle(struct checked_call *call, MPI_File handle)
{
    struct file *file = file_to_check(handle);
    if (file)
        files_check_idle(file, check_mode_site(call));
}

void check_mode_file_access(struct checked_call *call, MPI_File handle, struct checked_data data,
                            bool writes_file, bool is_split)
{
    struct file *file = handle_object(handle, OBJECT_FILE);
    if (!file)
        return;
    (writes_file ? check_mode_reads : check_mode_receives)(call, data);
    check_mode_buffers_named(call);
    call->scope = files_scope(file, is_split);
    if (call->buffers && settings.check)
        files_check_types(file, handle_object(data.type, OBJECT_DATATYPE),
                          call->buffers->list[0].payload.bytes, check_mode_site(call));
}

/* The call has failed if no split collective was open, or another one still is. */
void check_mode_after_split(const struct checked_call *call, MPI_File handle, int error)
{
    struct file *file = handle_object(handle, OBJECT_FILE);
    if (file && !file->split)
        buffers_release_scope(files_scope(file, true), error ? 0 : status_bytes(call->status));
}
