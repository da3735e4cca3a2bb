/* Tells when no rank can ever go on, from the status blocks that observe/status.h describes.
 *
 * Take a *baseline* of every block. A thread is *stuck* if it is still in the same episode and has
 * since finished whole rounds, and so has seen all that was stored before the baseline. If every
 * thread of every rank is stuck or a bystander, nothing has been stored since, and none ever will
 * be. A thread that computes, sleeps or is stopped in a debugger finishes no rounds, however long
 * it takes. Whatever cannot be looked at counts as able to go on.
 *
 * A thread or rank that ends is no longer counted, and a parked thread may have just run, so either
 * may have sent something. The whole proof is therefore made twice in a row, over the same ranks
 * and threads, and no parked thread may have run in between. */
#ifndef HEARTH_LAUNCH_RUN_DEADLOCK_H
#define HEARTH_LAUNCH_RUN_DEADLOCK_H

#include "launch/run/exit_reason.h"

/* A check for the supervisor's timer. */
void deadlock_check(struct exit_reason *reason, struct launch_run *run);

/* Adds to an exit reason what each rank is doing. */
void deadlock_add_report(struct exit_reason *reason, const struct launch_run *run);

#endif
