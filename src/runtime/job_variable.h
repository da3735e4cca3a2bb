/* HEARTH_JOB, by which mpiexec tells a process of its job:
 *
 *     ID:DESCRIPTOR:CLOCK_ORIGIN          as mpiexec sets it
 *     ID:DESCRIPTOR:CLOCK_ORIGIN:PID      once that process has become the rank
 *
 * so that what a rank starts knows that it is no rank, however long it outlives its parents. */
#ifndef HEARTH_RUNTIME_JOB_VARIABLE_H
#define HEARTH_RUNTIME_JOB_VARIABLE_H

#include <stdbool.h>
#include <stdint.h>

struct job_variable {
    uint64_t id;
    int fd;
    int64_t clock_origin;
};

/* If a wrapper such as `env -i` has cleared them, fetches the HEARTH_ variables from the launcher
 * that started this process, if any did. Returns an error class. */
int job_variable_recover(void);

/* False if this process is to be a job of its own. */
bool job_variable_read(struct job_variable *variable);

/* Notes this process as the rank. */
void job_variable_claim(const struct job_variable *variable);

#endif
