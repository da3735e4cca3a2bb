/* Answering at the job's door (see shm/door.h): which rank a process is, if any.
 *
 * The kernel says who is calling, and the supervisor adopts orphans, so every process of the job
 * has a line of parents that ends at the supervisor:
 *
 *     supervisor - rank's process - ... - caller            the rank's program, or its next one
 *     supervisor - ... - rank's MPI program - ... - caller  a helper, which is a job of its own
 *     supervisor - orphan - ... - caller                    either: see is_helper
 */
#ifndef HEARTH_LAUNCH_RUN_ADMISSION_H
#define HEARTH_LAUNCH_RUN_ADMISSION_H

#include "launch/run/run.h"

/* Answers those who are waiting. For the supervisor, whenever it wakes. */
void admission_serve(struct launch_run *run);

#endif
