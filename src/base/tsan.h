/* Running under ThreadSanitizer.
 *
 * Usually the program was built with it, and the library was not. The sanitizer then sees the
 * library's calls of memcpy and free, but not the atomics that order them. So a thread is *hidden*
 * while it is in the library: its accesses are not recorded. And all that any thread did before
 * entering happens before what another does after leaving, as if the library had one lock. */
#ifndef HEARTH_BASE_TSAN_H
#define HEARTH_BASE_TSAN_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__SANITIZE_THREAD__)
#define TSAN_WATCHES_LIBRARY true
#elif defined(__has_feature)
#define TSAN_WATCHES_LIBRARY __has_feature(thread_sanitizer)
#else
#define TSAN_WATCHES_LIBRARY false
#endif

/* Unless this is true, the next four do nothing. */
bool tsan_watches_program_only(void);

/* They nest. */
void tsan_enter_library(void);
void tsan_leave_library(void);

/* The sanitizer dies if a thread ends while hidden. So this comes before exiting, and before code
 * that may never return. It gives the depth of nesting, for coming back. */
int tsan_step_out(void);
void tsan_step_back_in(int depth);

void tsan_set_recording(bool records);

/* The rest is for when the library is instrumented too. The sanitizer cannot follow an ordering
 * that passes through another process. That holds for all of the shared heap, where a block that
 * one thread has written may come back to another as a peer's message. */
void tsan_disregard_shared(const void *start, size_t bytes);

/* These go round such accesses to private memory. */
static inline void tsan_skip_begin(void)
{
    if (TSAN_WATCHES_LIBRARY)
        tsan_set_recording(false);
}

static inline void tsan_skip_end(void)
{
    if (TSAN_WATCHES_LIBRARY)
        tsan_set_recording(true);
}

#endif
