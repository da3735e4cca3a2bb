/* What the ranks' processes leave running when they exit.
 *
 * A wrapper may start the MPI program in the background and exit. The rank then goes on for as long
 * as it has an *heir*: that program or, until one has called MPI_Init, a process that still may.
 *
 * Once every rank has ended well, the job waits for the processes that hold its output, as a shell
 * pipeline would. The rest are *detached*, and are left alone. */
#ifndef HEARTH_LAUNCH_RUN_LEFTOVERS_H
#define HEARTH_LAUNCH_RUN_LEFTOVERS_H

#include "launch/run/census.h"

/* For a rank whose process has just exited. Takes no census, so only `false` is certain. */
bool leftovers_may_include_heir(const struct launch_run *run, int rank);

/* Sets `has_heir` for the ranks that have exited but not ended. Returns the names of the heirs that
 * hold the job up and are not yet MPI programs, or NULL. The caller frees them. */
char *leftovers_find_heirs(struct launch_run *run);

/* Chooses the ranks, and the processes that hold the job's output or run a job of their own. */
void leftovers_choose_awaited(const struct launch_run *run, struct census *census);

/* The names of the processes that a job whose ranks have ended must wait for, or NULL. */
char *leftovers_find_awaited(const struct launch_run *run);

#endif
