#include "rma/passive.h"

#include "base/error.h"
#include "rma/batch.h"
#include "rma/polling.h"

/* A call on a rank that is not locked is right only for MPI_PROC_NULL. */
static COLD int not_locked(const struct win *win, int rank)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!win_has_rank(win, rank))
        return win_bad_rank(win, rank);
    if (epoch_of(win) == EPOCH_LOCK_ALL)
        return fail(MPI_ERR_RMA_SYNC,
                    "rank %d was locked with MPI_Win_lock_all; use MPI_Win_unlock_all", rank);
    return fail(MPI_ERR_RMA_SYNC, "rank %d is not locked; call MPI_Win_lock on it first", rank);
}

static COLD int cannot_lock(const struct win *win, int rank)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!win_has_rank(win, rank))
        return win_bad_rank(win, rank);
    if (epoch_of(win) != EPOCH_LOCKS)
        TRY(epoch_check_closed(win));
    return fail(MPI_ERR_RMA_SYNC,
                "this process has already locked rank %d; call MPI_Win_unlock on it first", rank);
}

int passive_lock(struct win *win, int rank, enum right right)
{
    return passive_try_lock(win, rank, right) ? MPI_SUCCESS : cannot_lock(win, rank);
}

int passive_flush(struct win *win, int rank, enum passive_flush flush)
{
    if (unlikely(!passive_may_flush(win, rank)))
        return not_locked(win, rank);
    passive_fence(flush);
    if (rank != win->rank)
        return batch_flush(win, rank);
    polling_count_call(win);
    return MPI_SUCCESS;
}

int passive_unlock(struct win *win, int rank)
{
    if (unlikely(!passive_is_locked(win, rank)))
        return not_locked(win, rank);
    int error = rank == win->rank ? MPI_SUCCESS : batch_flush(win, rank);
    passive_let_go(win, rank);
    /* Only now, so as not to give the core away with the lock held. */
    if (rank == win->rank)
        polling_count_call(win);
    return error;
}

int passive_lock_all(struct win *win, bool is_checked)
{
    TRY(epoch_check_closed(win));
    if (is_checked)
        lock_acquire_all(win);
    else
        atomic_thread_fence(memory_order_seq_cst);
    win->holds_all = is_checked;
    epoch_set(win, EPOCH_LOCK_ALL);
    return MPI_SUCCESS;
}

int passive_unlock_all(struct win *win)
{
    if (epoch_of(win) != EPOCH_LOCK_ALL)
        return fail(MPI_ERR_RMA_SYNC, "MPI_Win_lock_all is not in force; call it first, or end "
                                      "single locks with MPI_Win_unlock");
    int error = epoch_deliver_all(win);
    passive_fence(FLUSH_AT_TARGET);
    epoch_set(win, EPOCH_NONE);
    if (win->holds_all)
        lock_release_all(win);
    polling_count_call(win);
    return error;
}

int passive_flush_all(struct win *win, enum passive_flush flush)
{
    if (epoch_of(win) != EPOCH_LOCK_ALL && epoch_find_lock(win) == MPI_UNDEFINED)
        return fail(MPI_ERR_RMA_SYNC,
                    "no rank is locked; call MPI_Win_lock or MPI_Win_lock_all first");
    polling_count_call(win);
    passive_fence(flush);
    return epoch_deliver_all(win);
}

void passive_sync(struct win *win)
{
    polling_count_call(win);
    atomic_thread_fence(memory_order_seq_cst);
}
