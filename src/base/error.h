/* Functions that can fail return an MPI error class, or MPI_SUCCESS, which is 0. The one that finds
 * the fault describes it with fail(); the entry point hands both to the error handler. */
#ifndef HEARTH_BASE_ERROR_H
#define HEARTH_BASE_ERROR_H

#include "base/compiler.h"

#include <mpi.h>

COLD PRINTF_LIKE(2) void error_describe(int error_class, const char *format, ...);

/* Notes the cause and the remedy for this thread, and evaluates to the error class.
 * A macro so that compilers and analysers see the value. */
#define fail(error_class, ...) (error_describe(error_class, __VA_ARGS__), (error_class))

/* What this thread's last fail() said, if that was of this class; otherwise "". */
const char *error_detail(int error_class);

/* For an errno value that means a shortage, "; " and the limit to raise; otherwise "". */
const char *error_remedy(int error_number);

/* Messages name this rank from now on. */
void error_set_rank(int rank);

/* Writes one line to stderr, after "hearth: " and the rank. */
COLD PRINTF_LIKE(1) void warn(const char *format, ...);

/* For faults that no caller could be told of: warns, and exits with status 1, which ends the job.
 */
COLD PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);

#endif
