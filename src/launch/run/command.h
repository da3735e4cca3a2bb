/* Finding a program's file, and making its environment. */
#ifndef HEARTH_LAUNCH_RUN_COMMAND_H
#define HEARTH_LAUNCH_RUN_COMMAND_H

#include "launch/run/run.h"

/* Fails with MPI_ERR_NO_SUCH_FILE or MPI_ERR_ACCESS if the program cannot be run. */
int command_prepare(struct run_command *command, const struct program *program,
                    const struct launch_run *run);
void command_free(struct run_command *command);

/* The whole environment of one rank, as one block for the caller to free. */
char **command_environment(const struct launch_run *run, int rank);

#endif
