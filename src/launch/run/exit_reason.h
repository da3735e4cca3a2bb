/* Whether a job has failed, and why. */
#ifndef HEARTH_LAUNCH_RUN_EXIT_REASON_H
#define HEARTH_LAUNCH_RUN_EXIT_REASON_H

#include "launch/run/run.h"

/* All zeros while nothing is wrong. */
struct exit_reason {
    bool ends_job;
    int status;
    char *text; /* whole lines for stderr, or NULL */
};

/* Notes a failure, in a sentence that will follow the launcher's name. The first one's status
 * stands, and nothing is added once the job is to end. */
PRINTF_LIKE(4)
void exit_reason_give(struct exit_reason *reason, bool ends_job, int status, const char *format,
                      ...);

/* Adds a sentence on what the launcher does, whatever the exit reason. */
PRINTF_LIKE(2) void exit_reason_note(struct exit_reason *reason, const char *format, ...);

/* Adds whole lines as they are. */
void exit_reason_add_lines(struct exit_reason *reason, const char *lines);

/* For a rank whose process has just ended with this wait status. */
void exit_reason_on_exit(struct exit_reason *reason, struct launch_run *run, int rank,
                         int wait_status);
/* For one that has a `failed_step`. */
void exit_reason_on_failed_start(struct exit_reason *reason, struct launch_run *run, int rank);

/* Checks for the supervisor's timer. They find what no exit would bring to its notice. */
void exit_reason_check_foreign_mpi(struct exit_reason *reason, struct launch_run *run);
void exit_reason_check_absentees(struct exit_reason *reason, struct launch_run *run);
void exit_reason_check_wrapped_ranks(struct exit_reason *reason, struct launch_run *run);

#endif
