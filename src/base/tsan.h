/* Running in a program that was built with ThreadSanitizer, when the library was not.
 *
 * The sanitizer then sees the library's calls of memcpy and free, but not the atomics that order
 * them. So a thread is *hidden* while it is in the library: its accesses are not recorded. And all
 * that any thread did before entering happens before what another does after leaving, as if the
 * library had one lock.
 *
 * In any other process these functions do nothing. */
#ifndef HEARTH_BASE_TSAN_H
#define HEARTH_BASE_TSAN_H

#include <stdbool.h>

bool tsan_watches_program_only(void);

/* They nest. */
void tsan_enter_library(void);
void tsan_leave_library(void);

/* The sanitizer dies if a thread ends while hidden. So this comes before exiting, and before code
 * that may never return. It gives the depth of nesting, for coming back. */
int tsan_step_out(void);
void tsan_step_back_in(int depth);

#endif
