/* What the ranks of a job tell one another about checking. */
#ifndef HEARTH_CHECK_FLAGS_H
#define HEARTH_CHECK_FLAGS_H

#include "shm/job.h"

enum check_flag { SOME_RANK_CHECKS = 1, SOME_RANK_DOES_NOT_CHECK = 2, LONG_WAIT_WAS_NOTED = 4 };

/* Returns the flags that were up before. */
static inline uint32_t check_raise_flag(enum check_flag flag)
{
    return atomic_fetch_or_explicit(&own_job->header->check_flags, flag, memory_order_relaxed);
}

#endif
