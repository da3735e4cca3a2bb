/* `mpiexec --check` finds what works by luck: see docs/checking.md.
 *
 * It hangs on the entry points' instrumented entries (api/check_mode.h), so it costs nothing while
 * it is off. AddressSanitizer and Memcheck use the same way to the program's buffers (bounds.h),
 * with or without it. The headers beside this one explain each check. */
#ifndef HEARTH_CHECK_CHECK_H
#define HEARTH_CHECK_CHECK_H

#include "base/compiler.h"

/* Under --check, or either of those tools. Set by check_start. */
extern bool check_follows_calls HIDDEN;

/* Before the first message, whether or not checking is on. Returns an error class. */
int check_start(void);

/* The rest is called only if it is on. */

/* In MPI_Finalize, once the program's callbacks have run. `is_last` unless a session is open. */
void check_end_of_world(bool is_last);
void check_end_of_last_session(void);

#endif
