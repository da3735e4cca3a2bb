#include "runtime/wtime.h"

#include "runtime/job_variable.h"

#include <errno.h>

_Atomic int64_t wtime_origin;

int64_t wtime_settle(int64_t proposed)
{
    int64_t offset = clock_offset(), origin = proposed ? proposed + offset : clock_now();
    int64_t earlier = 0;
    if (!atomic_compare_exchange_strong_explicit(&wtime_origin, &earlier, origin,
                                                 memory_order_relaxed, memory_order_relaxed))
        origin = earlier;
    return origin - offset;
}

int64_t wtime_find_origin(void)
{
    int program_errno = errno;
    struct job_variable variable;
    job_variable_recover(); /* MPI_Init will report a failure */
    wtime_settle(job_variable_read(&variable) ? variable.clock_origin : 0);
    errno = program_errno;
    return atomic_load_explicit(&wtime_origin, memory_order_relaxed);
}
