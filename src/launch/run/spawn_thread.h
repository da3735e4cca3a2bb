/* The supervisor's threads, which start ranks and relay their output: see run.h.
 *
 * Each spawn thread has a table of descriptors of its own. So `ulimit -n` does not bound the job,
 * and a new rank has few descriptors to copy and close. */
#ifndef HEARTH_LAUNCH_RUN_SPAWN_THREAD_H
#define HEARTH_LAUNCH_RUN_SPAWN_THREAD_H

#include "launch/run/run.h"

/* Returns at once. Spawn threads tell of their progress and failures through `run`. */
void spawn_threads_start(struct launch_run *run);

#endif
