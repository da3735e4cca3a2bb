#include "rma/spinlock.h"

#include "base/clock.h"
#include "base/relax.h"

/* Where ranks share cores the progress loop yields at once, and the core is then gone for a turn
 * of every other rank. But a holder is nearly always running, and about to let go. */
enum { TIME_BEFORE_YIELDING = 2 * MICROSECOND };

void spinlock_take_contended(struct spinlock *lock)
{
    for (int polls = wait_is_oversubscribed ? relaxes_in(TIME_BEFORE_YIELDING) : 0; polls > 0;
         polls--) {
        if (spinlock_try_if_free(lock))
            return;
        cpu_relax();
    }
    struct wait wait = brief_wait();
    while (!spinlock_try_if_free(lock))
        progress_wait(&wait);
}
