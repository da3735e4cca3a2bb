/* Starting a job from inside a rank, by running mpiexec, and seeing it out.
 *
 * The child job writes to this process's output, and a launcher ends whatever its ranks leave
 * behind. So a process that exits after finalising first waits for the jobs that it started. */
#ifndef HEARTH_RUNTIME_CHILD_H
#define HEARTH_RUNTIME_CHILD_H

#include "object/info.h"

/* One command of a spawn. */
struct child_program {
    const char *command;
    char *const *arguments; /* without the command; ends in NULL, or is NULL */
    int processes;
    const struct info *info;
};

/* The job's ranks find `port` in HEARTH_PARENT_PORT. Until the job has connected, a child of this
 * process stands in for its launcher: see launch/spawned.h. Returns an error class. */
int child_start(int count, const struct child_program *programs, const char *port, int *stand_in);

/* Never waits. The status is the launcher's exit status, or 0 if the program has collected that. */
bool child_has_ended(int stand_in, int *status);

/* These end the stand-in: the first if the job has connected, and the second, which stops the job,
 * if it has neither connected nor ended. */
void child_keep(int stand_in, int launcher_pid);
void child_stop(int stand_in);

#endif
