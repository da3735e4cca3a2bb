/* MPI_Wtime counts from an *origin*: the moment at which mpiexec began, which spawned jobs take
 * over. It is small enough for single precision, and the same on all ranks. Programs also read the
 * time before MPI_Init, so a process settles on its origin at the first need, and for good. */
#ifndef HEARTH_RUNTIME_WTIME_H
#define HEARTH_RUNTIME_WTIME_H

#include "base/clock.h"
#include "base/compiler.h"

#include <stdatomic.h>

/* In the terms of clock_now(); 0 until it is settled. */
extern _Atomic int64_t wtime_origin HIDDEN;

/* Proposes an origin on the machine's clock, or with 0 this moment. Returns the one that holds. */
int64_t wtime_settle(int64_t proposed);

/* The same, but left to the first need: it reads /proc, which would slow every start. */
void wtime_propose(int64_t origin);

/* At the first need. Returns wtime_origin. */
COLD int64_t wtime_find_origin(void);

static inline double wtime_now(void)
{
    int64_t origin = atomic_load_explicit(&wtime_origin, memory_order_relaxed);
    if (unlikely(!origin))
        origin = wtime_find_origin();
    return (double)(clock_now() - origin) / SECOND;
}

#endif
