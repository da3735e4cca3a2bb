/* mpiexec is linked statically, and with no library but C's, because loading any would be a large
 * part of a short job. For work that needs one, it runs the `hearth` program that lies beside it.
 */
#ifndef HEARTH_LAUNCH_HELPER_H
#define HEARTH_LAUNCH_HELPER_H

#include <stddef.h>

/* Runs a subcommand to its end and collects its stdout, which the caller frees. `words` start with
 * "hearth" and end with NULL. Returns an error class: a subcommand fails by writing the cause to
 * stdout and exiting with STATUS_USAGE or STATUS_FAILED. */
int helper_ask(char *const words[], char **answer, size_t *bytes);

#endif
