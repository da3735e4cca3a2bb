/* mpiexec as MPI_Comm_spawn runs it: `mpiexec --spawned CLOCK_ORIGIN ...`.
 *
 * The spawning program must not meet the new job: neither in its own wait(), nor at the far end of
 * its pipes. So the launcher closes what it has inherited, and runs below a *stand-in*, which
 * passes SIGTERM down and the exit status up. Once the job has connected, the library kills the
 * stand-in, and the launcher is no longer the program's child. */
#ifndef HEARTH_LAUNCH_SPAWNED_H
#define HEARTH_LAUNCH_SPAWNED_H

#include <stdint.h>

/* If the words start with that option, returns those after it, in the launcher's new process. */
char **spawned_detach(char **words);

/* Where MPI_Wtime is to count from, on the machine's clock: the parents' origin, or else now. */
int64_t spawned_clock_origin(void);

#endif
