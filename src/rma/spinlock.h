/* A lock for short sections, in shared or private memory.
 *
 * Its holder never waits for the program, only for the library or the kernel. So a wait for a
 * spinlock is no deadlock and needs no wake-up, and releasing one is a single store. */
#ifndef HEARTH_RMA_SPINLOCK_H
#define HEARTH_RMA_SPINLOCK_H

#include "p2p/progress.h"

struct spinlock {
    atomic_bool is_held;
};

/* A wait for something that ends soon whatever the program does. */
static inline struct wait brief_wait(void)
{
    return wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static inline bool spinlock_try(struct spinlock *lock)
{
    /* Pairs with the release in spinlock_release. */
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

/* For a waiter, which should not take the spinlock's line from its holder. */
static inline bool spinlock_try_if_free(struct spinlock *lock)
{
    return !atomic_load_explicit(&lock->is_held, memory_order_relaxed) && spinlock_try(lock);
}

void spinlock_take_contended(struct spinlock *lock);

static inline void spinlock_take(struct spinlock *lock)
{
    if (unlikely(!spinlock_try(lock)))
        spinlock_take_contended(lock);
}

static inline void spinlock_release(struct spinlock *lock)
{
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

#endif
