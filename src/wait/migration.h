/* Keeps a job's ranks on different CPUs while other work shares them.
 *
 * Two jobs on the same CPUs look balanced to the kernel even if each has all its ranks on one CPU.
 * Then every message costs a context switch, where ranks that run at the same time need none. */
#ifndef HEARTH_WAIT_MIGRATION_H
#define HEARTH_WAIT_MIGRATION_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* Call these around a yield. If a lower rank of the job ran meanwhile on the same CPU, the second
 * asks the kernel for another one, and returns true if it got it. The affinity mask stays as it
 * was. */
int migration_before_yield(void);
bool migration_after_yield(int cpu, int64_t now);

/* Moves this thread to one of these CPUs, if its affinity mask has any, and restores the mask. */
bool migration_move_to(const cpu_set_t *wanted);

#endif
