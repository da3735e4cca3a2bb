#ifndef HEARTH_TOOL_DIAGNOSE_REPORT_H
#define HEARTH_TOOL_DIAGNOSE_REPORT_H

#include "shm/job.h"

/* Asks a running job's ranks what they wait for, and prints that, with alike ranks together. */
void report_print(struct job *job, bool is_deadlocked);

/* Indented, and broken at spaces. */
void report_print_paragraph(const char *text);

#endif
