#ifndef HEARTH_TOOL_DIAGNOSE_REPORT_H
#define HEARTH_TOOL_DIAGNOSE_REPORT_H

#include "shm/job.h"

/* Asks a running job's ranks what they wait for, and prints that, with alike ranks together. If
 * --check has found something, prints the details of that instead. */
void report_print(struct job *job);

#endif
