/* The locks behind MPI_Win_lock and MPI_Win_lock_all. lock.c tells how they fit together. */
#ifndef HEARTH_RMA_LOCK_H
#define HEARTH_RMA_LOCK_H

#include "rma/win.h"

void lock_await_grant(struct win *win, int rank, uint64_t ticket, bool exclusive);
void lock_drain_flags(struct win *win);

static inline void lock_acquire(struct win *win, int rank, bool exclusive)
{
    struct ticket_lock *lock = &win->targets[rank].member->lock;
    uint64_t ticket = ticket_take(lock, exclusive);
    if (unlikely(!ticket_is_granted(lock, ticket, exclusive)))
        lock_await_grant(win, rank, ticket, exclusive);
    /* Pairs with the release in lock_drain_flags. */
    if (exclusive && unlikely(atomic_load_explicit(&win->first->lock_all_mode,
                                                   memory_order_acquire) != LOCK_ALL_BY_TICKETS))
        lock_drain_flags(win);
}

static inline void lock_release(struct win *win, int rank, bool exclusive)
{
    if (unlikely(ticket_release(&win->targets[rank].member->lock, exclusive)))
        group_wake(win->comm->group);
}

void lock_acquire_all(struct win *win);
void lock_release_all(struct win *win);

#endif
