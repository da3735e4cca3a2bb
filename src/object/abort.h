#ifndef HEARTH_OBJECT_ABORT_H
#define HEARTH_OBJECT_ABORT_H

/* Ends the whole job: tells the launcher through the rank's record, flushes all output and exits
 * with `code`, or with 1 if that would wrongly look like success. Works before MPI_Init too. */
_Noreturn void job_abort(int code);

#endif
