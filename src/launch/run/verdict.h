/* Whether a job has failed, and why. */
#ifndef HEARTH_LAUNCH_RUN_VERDICT_H
#define HEARTH_LAUNCH_RUN_VERDICT_H

#include "launch/run/run.h"

/* All zeros while nothing is wrong. */
struct verdict {
    bool ends_job;
    int status;
    char *text; /* whole lines for stderr, or NULL */
};

/* Notes a failure, in a sentence that will follow the launcher's name. The first one's status
 * stands, and nothing is added once the job is to end. */
PRINTF_LIKE(4)
void verdict_give(struct verdict *verdict, bool ends_job, int status, const char *format, ...);

/* Adds a sentence on what the launcher does, whatever the verdict. */
PRINTF_LIKE(2) void verdict_note(struct verdict *verdict, const char *format, ...);

/* For a rank whose process has just ended with this wait status. */
void verdict_on_exit(struct verdict *verdict, struct run *run, int rank, int wait_status);
/* For one that has a `failed_step`. */
void verdict_on_failed_start(struct verdict *verdict, struct run *run, int rank);

/* Checks for the keeper's timer. They find what no exit would bring to its notice. */
void verdict_check_foreign_mpi(struct verdict *verdict, struct run *run);
void verdict_check_absentees(struct verdict *verdict, struct run *run);
void verdict_check_wrapped_ranks(struct verdict *verdict, struct run *run);

#endif
