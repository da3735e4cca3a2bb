#include "runtime/wtime.h"

#include "runtime/job_variable.h"

#include <errno.h>

_Atomic int64_t wtime_origin;
static _Atomic int64_t jobs_origin;

void wtime_propose(int64_t origin)
{
    atomic_store_explicit(&jobs_origin, origin, memory_order_relaxed);
}

int64_t wtime_settle(int64_t proposed)
{
    int64_t offset = clock_offset(), origin = proposed ? proposed + offset : clock_now();
    int64_t earlier = 0;
    if (!atomic_compare_exchange_strong_explicit(&wtime_origin, &earlier, origin,
                                                 memory_order_relaxed, memory_order_relaxed))
        origin = earlier;
    return origin - offset;
}

static int64_t origin_in_environment(void)
{
    struct job_variable variable;
    job_variable_recover(); /* MPI_Init will report a failure */
    return job_variable_read(&variable) ? variable.clock_origin : 0;
}

int64_t wtime_find_origin(void)
{
    int program_errno = errno;
    int64_t origin = atomic_load_explicit(&jobs_origin, memory_order_relaxed);
    wtime_settle(origin ? origin : origin_in_environment());
    errno = program_errno;
    return atomic_load_explicit(&wtime_origin, memory_order_relaxed);
}
