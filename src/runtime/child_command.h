/* The mpiexec command line for a spawn. */
#ifndef HEARTH_RUNTIME_CHILD_COMMAND_H
#define HEARTH_RUNTIME_CHILD_COMMAND_H

#include "runtime/child.h"

/* Strings that it owns, followed by NULL. Starts zeroed. */
struct words {
    char **list;
    size_t count;
};

PRINTF_LIKE(2) void words_add(struct words *words, const char *format, ...);
void words_free(struct words *words);

/* Checks that the programs can be run. Returns an error class. */
int child_command_build(struct words *command, int count, const struct child_program *programs);

#endif
