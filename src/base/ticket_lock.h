/* A fair reader-writer lock, after Mellor-Crummey and Scott.
 *
 * Two words count requests and releases, exclusive ones in the low half and shared ones in the
 * high half. A *ticket* is the count of requests before one's own. An exclusive request is granted
 * when all of those are released, and a shared one when the exclusive ones are. So requests are
 * granted in order, neighbouring readers together, and nobody starves.
 *
 * Both words wrap around alike, so the carry from the low half into the high one does no harm. */
#ifndef HEARTH_BASE_TICKET_LOCK_H
#define HEARTH_BASE_TICKET_LOCK_H

#include "base/compiler.h"

#include <stdatomic.h>

struct ticket_lock {
    _Atomic uint64_t requests, releases;
};

static inline uint64_t ticket_step(bool exclusive)
{
    return exclusive ? 1 : UINT64_C(1) << 32;
}

static inline uint64_t ticket_take(struct ticket_lock *lock, bool exclusive)
{
    return atomic_fetch_add_explicit(&lock->requests, ticket_step(exclusive), memory_order_seq_cst);
}

static inline bool ticket_is_granted(struct ticket_lock *lock, uint64_t ticket, bool exclusive)
{
    /* Pairs with ticket_release. */
    uint64_t releases = atomic_load_explicit(&lock->releases, memory_order_acquire);
    return exclusive ? releases == ticket : (uint32_t)releases == (uint32_t)ticket;
}

/* The exclusive requests, or releases, that a ticket or a count includes. */
static inline uint32_t ticket_writers(uint64_t count)
{
    return (uint32_t)count;
}

/* How many exclusive requests before this ticket have yet to be released. */
static inline uint32_t ticket_writers_ahead(struct ticket_lock *lock, uint64_t ticket)
{
    return ticket_writers(ticket - atomic_load_explicit(&lock->releases, memory_order_seq_cst));
}

/* False only if every exclusive request made before the call has been released. */
static inline bool ticket_has_writers(struct ticket_lock *lock)
{
    return ticket_writers_ahead(lock, atomic_load_explicit(&lock->requests, memory_order_seq_cst));
}

/* Returns the new count of releases. */
static inline uint64_t ticket_release(struct ticket_lock *lock, bool exclusive)
{
    uint64_t step = ticket_step(exclusive);
    return atomic_fetch_add_explicit(&lock->releases, step, memory_order_seq_cst) + step;
}

/* The requests that are left after the release that gave this count. */
static inline uint64_t ticket_queue_after(struct ticket_lock *lock, uint64_t releases)
{
    return atomic_load_explicit(&lock->requests, memory_order_seq_cst) - releases;
}

/* Whether one of those may have been waiting for that release. */
static inline bool ticket_is_awaited(uint64_t queue, bool exclusive)
{
    return exclusive ? queue != 0 : ticket_writers(queue) != 0;
}

/* Whether one of them may still have a writer ahead. */
static inline bool ticket_queue_is_long(uint64_t queue)
{
    return ticket_writers(queue) != 0 && queue != ticket_step(true);
}

#endif
