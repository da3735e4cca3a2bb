/* Making a program that was built for another MPI load Hearth's library of the same ABI, and
 * noticing when it did not. HEARTH_ABI in the program's environment steers both.
 * The substitution itself happens in the program's loader: see src/compat/redirect/. */
#ifndef HEARTH_LAUNCH_ABI_H
#define HEARTH_LAUNCH_ABI_H

#include <stdbool.h>
#include <sys/types.h>

enum { ABI_MOST_VARIABLES = 6 };

struct abi_variables {
    int count;
    char *assignments[ABI_MOST_VARIABLES]; /* "NAME=value", each replacing NAME; from malloc */
};

/* Finds what to change in `environment` before running the command in `folder`, which may be NULL.
 * That is nothing for a program built with Hearth. Returns an error class if the command is sure to
 * end up on another MPI. */
int abi_choose(char *const argv[], char *const environment[], const char *folder,
               struct abi_variables *variables);

/* Whether the command's program, or one among its first arguments, is linked with OpenMP. */
bool abi_needs_openmp(char *const argv[], char *const environment[], const char *folder);

/* For a running rank that has not called MPI_Init: if it or one of its descendants has loaded
 * another MPI, describes that with fail() and returns an error class. */
int abi_check_process(pid_t pid, char *const environment[]);

#endif
