/* mpiexec's part in --profile and --trace. `hearth profile` does the writing. */
#ifndef HEARTH_LAUNCH_RUN_PROFILE_REQUEST_H
#define HEARTH_LAUNCH_RUN_PROFILE_REQUEST_H

#include "launch/run/run.h"

/* Before the ranks start. Returns an error class. */
int profile_request(const struct launch_run *run);

/* After they have ended, however that was. Returns the status to exit with. */
int profile_deliver(const struct launch_run *run, int status);

#endif
