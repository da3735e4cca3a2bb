#include "libc/kernel.h"

#include <linux/futex.h>

/* The library's sleeps all have timeouts. So a deadlock is a long run of those that end while all
 * other ranks sleep too, with no wake-up in between. */
enum { DEADLOCK_TIMEOUTS_PER_RANK = 64 };

static int lonely_timeouts;

static uint64_t name_of(const uint32_t *word)
{
    uintptr_t address = (uintptr_t)word;
    uint64_t key = memory_key_at(&current->space, address);
    return key ? key * PAGE_BYTES + address % PAGE_BYTES : address;
}

static bool all_sleep_on_futexes(void)
{
    for (int rank = 0; rank < rank_count; rank++)
        if (!ranks[rank]->has_ended && !ranks[rank]->futex)
            return false;
    return true;
}

static long wait_on(const uint32_t *word, uint32_t expected, ticks deadline)
{
    if (*word != expected)
        return refuse(EAGAIN);
    current->core.counts[COUNT_SLEEPS]++;
    current->futex = name_of(word);
    scheduler_sleep_until(deadline);
    if (!current->futex)
        return 0;
    current->core.counts[COUNT_TIMEOUTS]++;
    if (all_sleep_on_futexes() && ++lonely_timeouts > DEADLOCK_TIMEOUTS_PER_RANK * rank_count)
        scheduler_report_deadlock();
    current->futex = 0;
    return refuse(ETIMEDOUT);
}

/* A sleeper's clock stands at the time when it fell asleep. */
static struct process *longest_sleeper(uint64_t name)
{
    struct process *found = NULL;
    for (int rank = 0; rank < rank_count; rank++)
        if (ranks[rank]->futex == name && (!found || ranks[rank]->core.now < found->core.now))
            found = ranks[rank];
    return found;
}

static long wake_from(const uint32_t *word, uint32_t most)
{
    uint64_t name = name_of(word);
    uint32_t woken = 0;
    for (struct process *sleeper; woken < most && (sleeper = longest_sleeper(name)); woken++) {
        spend(fabric.hardware.wake_call);
        sleeper->futex = 0;
        scheduler_wake(sleeper, current->core.now + fabric.hardware.wake_delay);
        lonely_timeouts = 0;
    }
    return woken;
}

long futex_call(uint32_t *word, int operation, uint32_t value, const struct timespec *timeout)
{
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return wait_on(word, value, timeout ? current->core.now + time_span(timeout) : FOR_EVER);
    case FUTEX_WAIT_BITSET:
        return wait_on(word, value, timeout ? time_point(timeout) : FOR_EVER);
    case FUTEX_WAKE:
        return wake_from(word, value);
    default:
        give_up(1, "futex operation %d is not simulated; add it to %s", operation, __FILE__);
    }
}
