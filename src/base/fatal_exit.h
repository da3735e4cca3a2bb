/* Ending a process that has failed, without losing the output that it has buffered.
 *
 * Fortran's units and C++'s streams are written out only by exit handlers and destructors, so those
 * must run. But they are the program's, and expect an orderly end. One that calls MPI, crashes or
 * takes over a second is therefore given up, and exit is called again, which glibc continues with
 * the next. Any other thread that calls MPI or crashes meanwhile just stops. */
#ifndef HEARTH_BASE_FATAL_EXIT_H
#define HEARTH_BASE_FATAL_EXIT_H

#include <stdbool.h>

/* Call as the library is loaded; Hearth's own programs do not, and run no handlers. `close` must
 * make later MPI calls come to fatal_exit_again. */
void fatal_exit_run_handlers(void (*close)(void));

/* Exits with `code`, or with 1 if that would wrongly look like success. `last_step` may be NULL. */
_Noreturn void fatal_exit(int code, void (*last_step)(int code));

bool fatal_exit_has_begun(void);
bool fatal_exit_is_mine(void); /* it has begun, and in this thread */

/* Once it has begun: gives up the calling handler, or stops any other thread. */
_Noreturn void fatal_exit_again(void);

#endif
