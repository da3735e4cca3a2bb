/* The launcher's part in --check: see observe/finding.h. */
#ifndef HEARTH_LAUNCH_RUN_FINDINGS_H
#define HEARTH_LAUNCH_RUN_FINDINGS_H

#include "launch/run/exit_reason.h"

/* Reads the suppression files that the programs' environments name. Returns an error class. */
int findings_prepare(const struct launch_run *run);

/* Adds the reports of new findings to `reason`, and ends the job if one calls for that. */
void findings_judge(struct exit_reason *reason);
/* For a job that is deadlocked. True if checking has caused that, and the job may go on. */
bool findings_excuse_deadlock(struct exit_reason *reason, const struct launch_run *run);

int findings_count_verdicts(void);
bool findings_have_ended_job(void);

/* Once the ranks have ended: fails a job that has gone on after findings. */
void findings_sum_up(struct exit_reason *reason);

#endif
