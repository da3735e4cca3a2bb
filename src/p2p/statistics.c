#include "p2p/statistics.h"

#include "p2p/lane.h"
#include "wait/wait.h"

static const struct counter *counter_in(const struct lane *lane, enum p2p_statistic which)
{
    if (which == STATISTIC_POSTED_DEPTH)
        return &lane->posted.depth;
    return which == STATISTIC_UNEXPECTED_DEPTH ? &lane->unexpected.depth
                                               : &lane->bytes_moved[which];
}

uint64_t p2p_statistic(enum p2p_statistic which)
{
    if (which == STATISTIC_SLEEPS)
        return atomic_load_explicit(&wait_nap_count, memory_order_relaxed);
    unsigned open = atomic_load_explicit(&lanes_open, memory_order_acquire);
    uint64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        if (open >> lane & 1)
            sum += counter_read(counter_in(&lanes[lane], which));
    return sum;
}
