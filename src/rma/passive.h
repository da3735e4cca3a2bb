/* Passive-target synchronisation. Those that return int return an error class. Operations on
 * direct memory are done when they return, so completing them is a memory fence. */
#ifndef HEARTH_RMA_PASSIVE_H
#define HEARTH_RMA_PASSIVE_H

#include "rma/epoch.h"
#include "rma/lock.h"

/* For a call on a rank that is not locked, which is right only for MPI_PROC_NULL. */
COLD int passive_not_locked(const struct win *win, int rank);
/* For a rank that cannot be locked, likewise. */
COLD int passive_cannot_lock(const struct win *win, int rank);

static inline bool passive_is_locked(const struct win *win, int rank)
{
    return win_has_rank(win, rank) && right_of(&win->targets[rank]) >= RIGHT_UNCHECKED;
}

ALWAYS_INLINE int passive_lock(struct win *win, int rank, enum right right)
{
    enum epoch epoch = epoch_of(win);
    if (unlikely(!win_has_rank(win, rank) || epoch > EPOCH_LOCKS ||
                 right_of(&win->targets[rank]) != RIGHT_NONE))
        return passive_cannot_lock(win, rank);
    if (unlikely(epoch != EPOCH_LOCKS))
        epoch_set(win, EPOCH_LOCKS);
    right_set(&win->targets[rank], right);
    if (right == RIGHT_EXCLUSIVE)
        lock_acquire(win, rank, true);
    else if (right == RIGHT_SHARED)
        lock_acquire(win, rank, false);
    else
        atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}

ALWAYS_INLINE void passive_let_go(struct win *win, int rank)
{
    enum right right = right_of(&win->targets[rank]);
    right_set(&win->targets[rank], RIGHT_NONE);
    if (right == RIGHT_EXCLUSIVE)
        lock_release(win, rank, true);
    else if (right == RIGHT_SHARED)
        lock_release(win, rank, false);
    else
        atomic_thread_fence(memory_order_seq_cst);
}

/* False if operations on the rank may be queued, or if the program may be polling its own memory.
 */
static inline bool passive_fence_suffices(const struct win *win, int rank)
{
    return !win->targets[rank].mailbox && rank != win->rank;
}

int passive_unlock_fully(struct win *win, int rank);
int passive_flush_fully(struct win *win, int rank);

ALWAYS_INLINE int passive_unlock(struct win *win, int rank)
{
    if (unlikely(!passive_is_locked(win, rank)))
        return passive_not_locked(win, rank);
    if (unlikely(!passive_fence_suffices(win, rank)))
        return passive_unlock_fully(win, rank);
    passive_let_go(win, rank);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int passive_flush(struct win *win, int rank)
{
    if (unlikely(!win_has_rank(win, rank) ||
                 (epoch_of(win) != EPOCH_LOCK_ALL && !passive_is_locked(win, rank))))
        return passive_not_locked(win, rank);
    atomic_thread_fence(memory_order_seq_cst);
    return likely(passive_fence_suffices(win, rank)) ? MPI_SUCCESS : passive_flush_fully(win, rank);
}

int passive_lock_all(struct win *win, bool is_checked);
int passive_unlock_all(struct win *win);
int passive_flush_all(struct win *win);
void passive_sync(struct win *win);

#endif
