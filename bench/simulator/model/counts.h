/* What is counted beside the time. The first five say where a missing line came from. */
#pragma once

enum count {
    COUNT_OWN_L3, /* no other core had it, so it is no transfer */
    COUNT_SAME_L3,
    COUNT_SAME_PACKAGE,
    COUNT_OTHER_PACKAGE,
    COUNT_MEMORY,
    COUNT_ATOMICS, /* on shared memory */
    COUNT_LOCKS,   /* in shared memory */
    COUNT_DOORBELLS,
    COUNT_YIELDS,
    COUNT_SLEEPS,
    COUNT_TIMEOUTS, /* sleeps that nobody ended */
    COUNT_CMA_CALLS,
    COUNT_MAPPING_CALLS, /* mmap, munmap, madvise and fallocate */
    COUNT_PAGE_FAULTS,
    COUNTS,
};
