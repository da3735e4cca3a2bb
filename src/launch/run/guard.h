/* The process that the user started: see run.h. */
#ifndef HEARTH_LAUNCH_RUN_GUARD_H
#define HEARTH_LAUNCH_RUN_GUARD_H

#include "launch/run/run.h"

/* Starts the keeper, and returns its exit status. After Ctrl-C it dies of SIGINT instead, which is
 * how a shell knows to leave its loop. */
int guard_run(struct run *run);

#endif
