/* Ranks that share a core hand it over whenever they wait. Preempting one that computes costs it
 * its cached data, and may stop it while it holds a lock. The price of doing so less often is that
 * the others wait longer for their turn. */
#ifndef HEARTH_WAIT_TIME_SLICE_H
#define HEARTH_WAIT_TIME_SLICE_H

/* Asks for longer turns for this thread and what it starts. Linux heeds that from 6.12 on. */
void time_slice_lengthen(void);

#endif
