/* The process that starts the ranks and sees the job to its end: see run.h. */
#ifndef HEARTH_LAUNCH_RUN_SUPERVISOR_H
#define HEARTH_LAUNCH_RUN_SUPERVISOR_H

#include "launch/run/run.h"

/* Exits with the job's status, or dies of SIGINT if that is what ended the job. */
_Noreturn void supervisor_run(struct launch_run *run);

#endif
