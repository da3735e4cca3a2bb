/* How the programs end. */
#ifndef HEARTH_LAUNCH_STATUS_H
#define HEARTH_LAUNCH_STATUS_H

enum exit_status {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_TIMED_OUT = 110, /* as Open MPI's mpiexec */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128, /* plus the signal's number */
};

/* Prints the cause noted for an error class, and returns the status that suits it. */
int status_after_error(int error);

/* Flushes stdout. Returns 0, or says what went wrong and returns STATUS_FAILED. */
int status_after_printing(void);

#endif
