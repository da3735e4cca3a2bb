/* The steps of check_mode.h for windows. */
#include "api/check_mode.h"

#include "api/slips.h"
#include "api/window_access.h"
#include "base/settings.h"
#include "check/bounds.h"
#include "check/windows.h"
#include "rma/regions.h"

static int64_t bytes_of(struct checked_data data)
{
    const struct datatype *type = handle_object(data.type, OBJECT_DATATYPE);
    return type ? contiguous_bytes(data.count, type->size) : 0;
}

static bool has_origin(const struct checked_access *access)
{
    return access->origin.type && access->op != MPI_NO_OP;
}

/* An access that the window cannot hold is left to its error, which says more. */
static struct win *window_of(const struct checked_access *access)
{
    struct win *win = handle_object(access->win, OBJECT_WIN);
    if (!win || !win_has_rank(win, access->rank))
        return NULL;
    int64_t bytes = bytes_of(access->target);
    bool fits_target = !has_origin(access) || bytes_of(access->origin) <= bytes;
    /* A datatype may name the same bytes again and again. */
    const struct datatype *type = handle_object(access->target.type, OBJECT_DATATYPE);
    bool fits_window = win->flavor == MPI_WIN_FLAVOR_DYNAMIC || !type || !type->is_contiguous ||
                       bytes <= win->targets[access->rank].bytes;
    return fits_target && fits_window ? win : NULL;
}

void check_mode_access(struct checked_call *call, const struct checked_access *access)
{
    struct win *win = window_of(access);
    if (!win)
        return;
    slip_note_operand(handle_object(access->op, OBJECT_OP),
                      handle_object(access->target.type, OBJECT_DATATYPE));
    if (has_origin(access))
        check_mode_reads(call, access->origin);
    check_mode_reads(call, access->compared);
    if (bytes_of(access->target) > 0)
        check_mode_receives(call, access->result);
    if (call->buffers)
        buffers_expect_fetch(call->buffers, bytes_of(access->target));
    check_mode_buffers_named(call);
    call->scope = windows_scope(win, access->rank);
}

static void check_operation(const struct window_operation *operation,
                            const struct checked_access *access)
{
    if (operation->writes)
        windows_check_types(operation, handle_object(access->origin.type, OBJECT_DATATYPE),
                            bytes_of(access->origin));
    if (operation->fetches)
        windows_check_types(operation, handle_object(access->result.type, OBJECT_DATATYPE),
                            operation->bytes);
    windows_check_conflicts(operation);
}

/* A result is fetched at once, so that a later change to it is the program's. */
int check_mode_after_access(struct checked_call *call, const struct checked_access *access,
                            bool has_request)
{
    struct win *win = window_of(access);
    if (!win || !settings.check)
        return MPI_SUCCESS;
    bool fetches = access->result.type;
    struct window_operation operation = {
        .site = check_mode_site(call),
        .win = win,
        .target = {access->rank, access->displacement, access->target.count,
                   handle_object(access->target.type, OBJECT_DATATYPE)},
        .bytes = bytes_of(fetches ? access->target : access->origin),
        .writes = has_origin(access),
        .fetches = fetches,
        .is_atomic = access->is_atomic,
        .has_request = has_request};
    check_operation(&operation, access);
    return call_end(call->name, fetches ? window_deliver(win, access->rank) : MPI_SUCCESS,
                    (struct error_owner){win->object.index, OBJECT_WIN});
}

void check_mode_window_memory(struct checked_call *call, const void *base, MPI_Aint size)
{
    if (base && size > 0)
        windows_check_memory(base, size, check_mode_site(call));
}

void check_mode_detach(MPI_Win handle, const void *base)
{
    const struct win *win = handle_object(handle, OBJECT_WIN);
    struct region region;
    if (win && win->flavor == MPI_WIN_FLAVOR_DYNAMIC && is_address(base) &&
        regions_find(win, win->rank, (uintptr_t)base, &region))
        bounds_check_bytes(base, 1, true);
}

void check_mode_after_window(struct checked_call *call, MPI_Win handle)
{
    windows_adopt(handle_object(handle, OBJECT_WIN), check_mode_site(call));
}

void check_mode_fence(struct checked_call *call, MPI_Win handle, int assertions)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    if (win)
        windows_before_fence(win, assertions, check_mode_site(call));
}

void check_mode_post(struct checked_call *call, MPI_Win handle, int assertions)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    if (win)
        windows_before_post(win, assertions, check_mode_site(call));
}

void check_mode_after_exposure(MPI_Win handle)
{
    windows_after_exposure(handle_object(handle, OBJECT_WIN));
}

void check_mode_flush(MPI_Win handle, const int *rank, bool is_local)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    if (win && rank && win_has_rank(win, *rank))
        windows_before_flush(win, *rank, is_local);
    for (int each = 0; win && !rank && each < win->size; each++)
        windows_before_flush(win, each, is_local);
}

/* A call that is about to fail for an open epoch takes no turn among the collective ones. */
void check_mode_window_free(struct checked_call *call, const MPI_Win *handle)
{
    struct win *win = handle ? handle_object(*handle, OBJECT_WIN) : NULL;
    if (win && !epoch_check_closed(win) && !epoch_check_unexposed(win))
        windows_before_free(win, check_mode_site(call));
}
