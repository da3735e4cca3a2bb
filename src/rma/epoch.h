/* The epoch state machine, which each origin keeps for a window and for its targets (win.h).
 *
 *     NONE, FENCED, or LOCKS with no lock held
 *        |-- fence -----> FENCED -- an operation --> FENCE_USED -- fence --> FENCED
 *        |-- start -----> STARTED -- complete --> NONE
 *        |-- lock ------> LOCKS; the target's right goes from NONE to locked, and back at unlock
 *        '-- lock_all --> LOCK_ALL -- unlock_all --> NONE
 *
 * Any other step is MPI_ERR_RMA_SYNC. Threads may lock different targets at once, and share no
 * counter for it: a step out of LOCKS looks at every target. Functions that return int return an
 * error class. */
#ifndef HEARTH_RMA_EPOCH_H
#define HEARTH_RMA_EPOCH_H

#include "rma/win.h"

/* The program orders its threads' calls on one epoch, so these need no ordering of their own. */
static inline enum epoch epoch_of(const struct win *win)
{
    return atomic_load_explicit(&win->epoch, memory_order_relaxed);
}

static inline void epoch_set(struct win *win, enum epoch epoch)
{
    atomic_store_explicit(&win->epoch, epoch, memory_order_relaxed);
}

/* But the thread that sees a target's post tells the others by the right alone. So this acquires
 * what right_set releases. */
static inline enum right right_of(const struct win_target *target)
{
    return atomic_load_explicit(&target->right, memory_order_acquire);
}

static inline void right_set(struct win_target *target, enum right right)
{
    atomic_store_explicit(&target->right, right, memory_order_release);
}

/* True if an operation on the target may go ahead at once. */
static inline bool epoch_try_admit(struct win *win, const struct win_target *target)
{
    enum epoch epoch = epoch_of(win);
    if (likely(epoch >= EPOCH_FENCE_USED || right_of(target) >= RIGHT_POSTED))
        return true;
    if (epoch == EPOCH_FENCED)
        epoch_set(win, EPOCH_FENCE_USED);
    return epoch == EPOCH_FENCED;
}

/* The same, but waits for the target's post if that is all that is missing. */
int epoch_admit(struct win *win, int rank);

/* A locked rank, or MPI_UNDEFINED. */
int epoch_find_lock(const struct win *win);

/* These fail if an access epoch is open, and if an exposure epoch is. */
int epoch_check_closed(const struct win *win);
int epoch_check_unexposed(const struct win *win);

/* Delivers what this process has queued on the window. Operations on direct memory still need the
 * caller to order them: by a fence, or by the release that tells their target. */
int epoch_deliver_all(struct win *win);

#endif
