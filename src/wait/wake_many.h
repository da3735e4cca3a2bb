/* Waking many ranks. A wake-up is a system call of a microsecond or two, so one rank that woke a
 * hundred would hold them all up. Instead it marks them as *due* in the job's header, and starts on
 * that list; each rank that wakes up helps. The list then empties in logarithmic time, and the
 * first rank goes on until it has, so nothing depends on the helpers. */
#ifndef HEARTH_WAIT_WAKE_MANY_H
#define HEARTH_WAIT_WAKE_MANY_H

#include "shm/job.h"

/* Like peer_wake for each of them. */
void wake_many(struct peer *const *peers, int count);

/* For a rank that has just been woken. */
void wake_those_due(void);

#endif
