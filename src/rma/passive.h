/* Passive-target synchronisation. Those that return int return an error class. Operations on
 * direct memory are done when they return, so completing them is a memory fence. */
#ifndef HEARTH_RMA_PASSIVE_H
#define HEARTH_RMA_PASSIVE_H

#include "rma/epoch.h"
#include "rma/lock.h"

static inline bool passive_is_locked(const struct win *win, int rank)
{
    return likely(win_has_rank(win, rank)) && right_of(&win->targets[rank]) >= RIGHT_UNCHECKED;
}

/* False, with nothing done, if that would be an error. */
ALWAYS_INLINE bool passive_try_lock(struct win *win, int rank, enum right right)
{
    enum epoch epoch = epoch_of(win);
    if (unlikely(!win_has_rank(win, rank) || epoch > EPOCH_LOCKS ||
                 right_of(&win->targets[rank]) != RIGHT_NONE))
        return false;
    if (unlikely(epoch != EPOCH_LOCKS))
        epoch_set(win, EPOCH_LOCKS);
    right_set(&win->targets[rank], right);
    if (right == RIGHT_EXCLUSIVE)
        lock_acquire(win, rank, true);
    else if (right == RIGHT_SHARED)
        lock_acquire(win, rank, false);
    else
        atomic_thread_fence(memory_order_seq_cst);
    return true;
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

static inline bool passive_may_flush(const struct win *win, int rank)
{
    return likely(win_has_rank(win, rank)) &&
           (likely(epoch_of(win) == EPOCH_LOCK_ALL) || passive_is_locked(win, rank));
}

/* False if operations on the rank may be queued, or if the program may be polling its own memory.
 */
static inline bool passive_fence_suffices(const struct win *win, int rank)
{
    return !win->targets[rank].mailbox && rank != win->rank;
}

/* After a flush, no later load may overtake a put: two ranks that each put, flush and get must not
 * both miss the other's put. A local flush only has to end the gets, and need not wait for stores.
 */
enum passive_flush { FLUSH_LOCAL, FLUSH_AT_TARGET };

ALWAYS_INLINE void passive_fence(enum passive_flush flush)
{
    if (flush == FLUSH_LOCAL)
        atomic_thread_fence(memory_order_acq_rel);
    else
        atomic_thread_fence(memory_order_seq_cst);
}

/* These two are fast paths, which do nothing if they return false. */
ALWAYS_INLINE bool passive_try_unlock(struct win *win, int rank)
{
    if (unlikely(!passive_is_locked(win, rank) || !passive_fence_suffices(win, rank)))
        return false;
    passive_let_go(win, rank);
    return true;
}

ALWAYS_INLINE bool passive_try_flush(struct win *win, int rank, enum passive_flush flush)
{
    if (unlikely(!passive_may_flush(win, rank) || !passive_fence_suffices(win, rank)))
        return false;
    passive_fence(flush);
    return true;
}

int passive_lock(struct win *win, int rank, enum right right);
int passive_unlock(struct win *win, int rank);
int passive_flush(struct win *win, int rank, enum passive_flush flush);
int passive_lock_all(struct win *win, bool is_checked);
int passive_unlock_all(struct win *win);
int passive_flush_all(struct win *win, enum passive_flush flush);
void passive_sync(struct win *win);

#endif
