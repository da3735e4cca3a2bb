#ifndef HEARTH_TOOL_DIAGNOSE_SOURCE_LINE_H
#define HEARTH_TOOL_DIAGNOSE_SOURCE_LINE_H

#include <stdint.h>

/* Where a running process called MPI, from a stack of return addresses: "solver.c:12 (main)", or
 * without debug information "main+0x2a in solver". "" if that cannot be told. The caller frees it.
 */
char *source_line_of_call(int pid, const uint64_t *frames, int frame_count);

#endif
