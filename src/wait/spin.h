/* The bounded spin, for a fast path that expects its answer within a few cache-line transfers. When
 * the polls run out, the caller falls back on the progress loop or on doing the work itself.
 *
 *     for (int polls = relaxes_in(NANOSECONDS); !has_come() && spin_again(&polls);)
 *         continue;
 */
#ifndef HEARTH_WAIT_SPIN_H
#define HEARTH_WAIT_SPIN_H

#include "base/relax.h"
#include "wait/wait.h"

/* What a rank owes to others however it waits, since the one that it waits for may be waiting for
 * that: serving its window mailbox. Any number of threads call it at once, perhaps holding a lane.
 * It returns true if anything happened. NULL removes it, though calls may be under way. */
typedef bool spin_duty(void);
void spin_set_duty(spin_duty *duty);

extern _Atomic(spin_duty *) spin_current_duty HIDDEN;

static inline bool spin_do_duty(void)
{
    /* Pairs with the release in spin_set_duty. */
    spin_duty *duty = atomic_load_explicit(&spin_current_duty, memory_order_acquire);
    return unlikely(duty) && duty();
}

/* Passes the time until the next poll. Returns false, at once, if none is left. */
static inline bool spin_again(int *polls_left)
{
    if (*polls_left <= 0)
        return false;
    --*polls_left;
    spin_do_duty();
    if (wait_is_oversubscribed)
        wait_yield_shared_core();
    else
        cpu_relax();
    return true;
}

#endif
