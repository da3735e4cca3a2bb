/* Making, describing and freeing windows. */
#include "api/call.h"
#include "api/window_fast.h"
#include "rma/hints.h"
#include "rma/regions.h"

#include <string.h>

static int create(struct comm *comm, const struct win_request *request, struct win **win)
{
    window_fast_prepare();
    return win_create(comm, request, win);
}

static int api_win_create(void *base, MPI_Aint size, int64_t disp_unit, struct info *info,
                          struct comm *comm, struct win **win)
{
    return create(comm, &(struct win_request){MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info},
                  win);
}

static int api_win_create_dynamic(struct info *info, struct comm *comm, struct win **win)
{
    return create(comm, &(struct win_request){MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info}, win);
}

static int allocate_window(const struct win_request *request, struct comm *comm, void **base,
                           struct win **win)
{
    TRY(create(comm, request, win));
    *base = (*win)->base;
    return MPI_SUCCESS;
}

static int api_win_allocate(MPI_Aint size, int64_t disp_unit, struct info *info, struct comm *comm,
                            void *baseptr, struct win **win)
{
    return allocate_window(
        &(struct win_request){MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info}, comm, baseptr,
        win);
}

static int api_win_allocate_shared(MPI_Aint size, int64_t disp_unit, struct info *info,
                                   struct comm *comm, void *baseptr, struct win **win)
{
    return allocate_window(
        &(struct win_request){MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info}, comm, baseptr,
        win);
}

static int api_win_free(struct win **win)
{
    TRY(win_free(*win));
    *win = NULL;
    return MPI_SUCCESS;
}

static int first_rank_with_direct_memory(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (!win->targets[rank].mailbox && win->targets[rank].bytes > 0)
            return rank;
    return 0;
}

static int api_win_shared_query(struct win *win, int rank, MPI_Aint *size, int64_t *disp_unit,
                                void *baseptr)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_RMA_FLAVOR, "a dynamic window has no base to give; make the window "
                                        "with MPI_Win_allocate_shared");
    if (rank == MPI_PROC_NULL)
        rank = first_rank_with_direct_memory(win);
    if (!win_has_rank(win, rank))
        return win_bad_rank(win, rank);
    TRY(win_map_target(win, rank));
    const struct win_target *target = &win->targets[rank];
    *size = target_direct_bytes(target);
    *disp_unit = target->disp_unit;
    *(void **)baseptr = target_direct(target);
    return MPI_SUCCESS;
}

static int api_win_attach(struct win *win, void *base, MPI_Aint size)
{
    return regions_attach(win, base, size);
}

static int api_win_detach(struct win *win, const void *base)
{
    return regions_detach(win, base);
}

static int api_win_get_group(struct win *win, struct group **group)
{
    *group = group_retain(win->comm->group);
    return MPI_SUCCESS;
}

static int api_win_set_info(struct win *win, struct info *info)
{
    pthread_mutex_lock(&win->mutex);
    hints_update(win->hints, info);
    pthread_mutex_unlock(&win->mutex);
    return MPI_SUCCESS;
}

static int api_win_get_info(struct win *win, struct info **info_used)
{
    pthread_mutex_lock(&win->mutex);
    *info_used = hints_report(win->hints);
    pthread_mutex_unlock(&win->mutex);
    return MPI_SUCCESS;
}

static int api_win_set_name(struct win *win, const char *win_name)
{
    size_t length = strnlen(win_name, sizeof win->comm->name - 1);
    while (length && win_name[length - 1] == ' ')
        length--;
    memcpy(win->comm->name, win_name, length);
    win->comm->name[length] = '\0';
    return MPI_SUCCESS;
}

static int api_win_get_name(struct win *win, char *win_name, int *resultlen)
{
    const char *name = win ? win->comm->name : "MPI_WIN_NULL";
    *resultlen = (int)strlen(name);
    memcpy(win_name, name, *resultlen + 1);
    return MPI_SUCCESS;
}

#include "entries/windows.inc"
