/* Giving a rank its process. */
#ifndef HEARTH_LAUNCH_RUN_START_H
#define HEARTH_LAUNCH_RUN_START_H

#include "launch/run/run.h"

/* Starts a rank with `streams` as its stdin, stdout and stderr; -1 leaves one as the launcher's.
 * The process dies with the calling thread. False, with errno set, if there is no process; a
 * failure after that is noted in the rank_process, and the process exits. */
bool start_rank(struct launch_run *run, int rank, const int streams[3]);

#endif
