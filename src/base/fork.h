/* A child that a rank forks has a copy of the rank's objects, but the very same shared memory. Its
 * exit handlers and destructors may free those objects and finalise, and that must leave the rank's
 * memory and its place in the job as they are. */
#ifndef HEARTH_BASE_FORK_H
#define HEARTH_BASE_FORK_H

/* Call once, when the process becomes a rank. */
void fork_watch(void);

/* 0 in the rank, 1 in its forked children, and so on. */
int fork_depth(void);

#endif
