#ifndef HEARTH_RUNTIME_JOIN_H
#define HEARTH_RUNTIME_JOIN_H

/* Makes the process a rank: of the job that mpiexec started it in, or else of a new job of its own.
 * Reads the settings, and sets own_job and own_peer. Returns an error class. */
int join_job(void);

#endif
