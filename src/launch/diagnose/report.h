#ifndef HEARTH_LAUNCH_DIAGNOSE_REPORT_H
#define HEARTH_LAUNCH_DIAGNOSE_REPORT_H

#include "shm/job.h"

/* Asks a running job's ranks what they wait for, and prints that, with alike ranks together. */
void report_print(struct job *job);

#endif
