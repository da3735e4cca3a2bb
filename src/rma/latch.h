/* A lock for short sections, in shared or private memory.
 *
 * Its holder never waits for the program, only for the library or the kernel. So a wait for a latch
 * is no deadlock and needs no wake-up, and releasing one is a single store. */
#ifndef HEARTH_RMA_LATCH_H
#define HEARTH_RMA_LATCH_H

#include "p2p/progress.h"

struct latch {
    atomic_bool is_held;
};

/* A wait for something that ends soon whatever the program does. */
static inline struct wait brief_wait(void)
{
    return wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static inline bool latch_try(struct latch *latch)
{
    /* Pairs with the release in latch_release. */
    return !atomic_exchange_explicit(&latch->is_held, true, memory_order_acquire);
}

/* For a waiter, which should not take the latch's line from its holder. */
static inline bool latch_try_if_free(struct latch *latch)
{
    return !atomic_load_explicit(&latch->is_held, memory_order_relaxed) && latch_try(latch);
}

void latch_take_contended(struct latch *latch);

static inline void latch_take(struct latch *latch)
{
    if (unlikely(!latch_try(latch)))
        latch_take_contended(latch);
}

static inline void latch_release(struct latch *latch)
{
    atomic_store_explicit(&latch->is_held, false, memory_order_release);
}

#endif
