#include "p2p/statistics.h"

#include "p2p/lane.h"
#include "wait/wait.h"

static uint64_t statistic_in(const struct lane *lane, enum p2p_statistic which)
{
    switch (which) {
    case STATISTIC_POSTED_DEPTH:
        return counter_read(&lane->posted.depth);
    case STATISTIC_UNEXPECTED_DEPTH:
        return counter_read(&lane->unexpected.depth);
    case STATISTIC_DOORBELLS:
        return counter_read(&lane->poll_set.doorbells);
    case STATISTIC_POLLED_RINGS:
        return poll_set_count(&lane->poll_set);
    default:
        return counter_read(&lane->statistics[which]);
    }
}

uint64_t p2p_statistic(enum p2p_statistic which)
{
    if (which == STATISTIC_SLEEPS)
        return atomic_load_explicit(&wait_nap_count, memory_order_relaxed);
    unsigned open = atomic_load_explicit(&lanes_open, memory_order_acquire);
    uint64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        if (open >> lane & 1)
            sum += statistic_in(&lanes[lane], which);
    return sum;
}
