#include "rma/epoch.h"

#include "base/error.h"
#include "rma/active.h"
#include "rma/batch.h"

int epoch_admit(struct win *win, int rank)
{
    struct win_target *target = &win->targets[rank];
    if (likely(epoch_try_admit(win, target)))
        return MPI_SUCCESS;
    if (right_of(target) != RIGHT_NONE) {
        active_await_post(win, rank);
        return MPI_SUCCESS;
    }
    if (epoch_of(win) == EPOCH_STARTED)
        return fail(MPI_ERR_RMA_SYNC,
                    "rank %d is not in the group given to MPI_Win_start; add it there", rank);
    return fail(MPI_ERR_RMA_SYNC,
                "no access epoch is open on rank %d; open one with MPI_Win_lock, "
                "MPI_Win_lock_all, MPI_Win_fence or MPI_Win_start",
                rank);
}

int epoch_find_lock(const struct win *win)
{
    if (epoch_of(win) == EPOCH_LOCKS)
        for (int rank = 0; rank < win->size; rank++)
            if (right_of(&win->targets[rank]) != RIGHT_NONE)
                return rank;
    return MPI_UNDEFINED;
}

static int still_open(const char *opener, const char *closer)
{
    return fail(MPI_ERR_RMA_SYNC, "the epoch that %s opened is still open; end it first with %s",
                opener, closer);
}

int epoch_check_closed(const struct win *win)
{
    switch (epoch_of(win)) {
    case EPOCH_STARTED:
        return still_open("MPI_Win_start", "MPI_Win_complete");
    case EPOCH_FENCE_USED:
        return still_open("MPI_Win_fence", "another MPI_Win_fence");
    case EPOCH_LOCK_ALL:
        return still_open("MPI_Win_lock_all", "MPI_Win_unlock_all");
    default:
        break;
    }
    int locked = epoch_find_lock(win);
    if (locked != MPI_UNDEFINED)
        return fail(MPI_ERR_RMA_SYNC, "rank %d is still locked; call MPI_Win_unlock on it first",
                    locked);
    return MPI_SUCCESS;
}

int epoch_check_unexposed(const struct win *win)
{
    return win->is_exposed ? still_open("MPI_Win_post", "MPI_Win_wait") : MPI_SUCCESS;
}

int epoch_deliver_all(struct win *win)
{
    return win->members ? batches_flush_all(win) : MPI_SUCCESS;
}
