/* The process that the user started: see run.h. */
#ifndef HEARTH_LAUNCH_RUN_FRONT_H
#define HEARTH_LAUNCH_RUN_FRONT_H

#include "launch/run/run.h"

/* Starts the supervisor, and returns its exit status. After Ctrl-C it dies of SIGINT instead, which
 * is how a shell knows to leave its loop. */
int front_run(struct launch_run *run);

#endif
