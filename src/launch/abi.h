/* Making a program that was built for another MPI load Hearth's library of the same ABI, and
 * noticing when it did not. The setting HEARTH_ABI, which is what --abi sets, steers both. */
#ifndef HEARTH_LAUNCH_ABI_H
#define HEARTH_LAUNCH_ABI_H

#include <stdbool.h>
#include <sys/types.h>

enum { ABI_MOST_VARIABLES = 4 };

struct abi_variables {
    int count;
    char *assignments[ABI_MOST_VARIABLES]; /* "NAME=value", each replacing NAME; from malloc */
};

/* Finds what to change in `environment` before running `program`, which is a path or a name to look
 * up in PATH. That is nothing for a program built with Hearth. Returns an error class if the
 * program is sure to end up on another MPI. */
int abi_choose(const char *program, char *const environment[], struct abi_variables *variables);

/* For a running rank that has not called MPI_Init: if it or one of its descendants has loaded
 * another MPI, describes that with fail() and returns an error class. */
int abi_check_process(pid_t pid);

/* For a command that has ended with no rank having called MPI_Init: if it names a program that
 * escaped to another MPI, describes that with fail() and returns an error class. */
int abi_check_command(char *const argv[]);

#endif
