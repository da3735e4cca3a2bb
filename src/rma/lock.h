/* The locks behind MPI_Win_lock and MPI_Win_lock_all. lock.c tells how they fit together. */
#ifndef HEARTH_RMA_LOCK_H
#define HEARTH_RMA_LOCK_H

#include "rma/win.h"

static inline bool lock_flags_are_drained(const struct win *win)
{
    /* Pairs with the release in drain_flags, and is ordered after the ticket. */
    return atomic_load_explicit(&win->first->lock_all_mode, memory_order_seq_cst) ==
           LOCK_ALL_BY_TICKETS;
}

void lock_await(struct win *win, int rank, uint64_t ticket, bool exclusive);

static inline void lock_acquire(struct win *win, int rank, bool exclusive)
{
    struct ticket_lock *lock = &win->targets[rank].member->lock;
    uint64_t ticket = ticket_take(lock, exclusive);
    if (unlikely(!ticket_is_granted(lock, ticket, exclusive) ||
                 (exclusive && !lock_flags_are_drained(win))))
        lock_await(win, rank, ticket, exclusive);
}

void lock_hand_over(struct win *win, int rank, uint64_t releases, bool raises_turn);

static inline void lock_release(struct win *win, int rank, bool exclusive)
{
    struct ticket_lock *lock = &win->targets[rank].member->lock;
    uint64_t releases = ticket_release(lock, exclusive);
    uint64_t queue = ticket_queue_after(lock, releases);
    if (unlikely(ticket_is_awaited(queue, exclusive)))
        lock_hand_over(win, rank, releases, exclusive && ticket_queue_is_long(queue));
}

void lock_acquire_all(struct win *win);
void lock_release_all(struct win *win);

#endif
