/* Counting a rank's calls, waits and traffic: see observe/profile.h for what is kept.
 *
 * An entry point loads one word, the *entry mode*. Unless that is ENTRY_DIRECT it calls its
 * *instrumented entry*, which refuses a call outside MPI, or else starts the clock, marks the
 * thread as reentering, and calls the entry point again. So a direct call has no trace of profiling
 * in it, nor of checking or of debug_tools.h, which each hold the mode at a value of their own
 * whether or not anyone profiles. */
#ifndef HEARTH_RUNTIME_PROFILE_H
#define HEARTH_RUNTIME_PROFILE_H

#include "base/thread.h"

enum entry_mode {
    ENTRY_DIRECT,
    ENTRY_CLOSED,
    ENTRY_PROFILED,
    ENTRY_CHECKED,
    ENTRY_DEBUGGED,
    ENTRY_WATCHED
};

extern atomic_int entry_mode HIDDEN;

static inline enum entry_mode entry_mode_now(void)
{
    return atomic_load_explicit(&entry_mode, memory_order_relaxed);
}

/* With the first holder of the library, and the last. */
void profile_open(void);
void profile_close(void);

/* While calls are watched (api/watched_call.h), they too take the instrumented entry. */
void profile_set_watched(bool watched);

/* One counted call. Calls that a callback makes inside it are not charged to it. */
struct visit {
    struct call_tally *call; /* NULL if it is not counted after all */
    int64_t began, thread_time, thread_waited;
};

/* `place` is the entry point's own, starts as NULL, and saves looking the name up again. */
void profile_enter(struct visit *visit, const char *name, _Atomic(struct call_tally *) *place);
void profile_leave(const struct visit *visit);

/* NULL until the rank first counts. */
struct rank_profile *profile_own(void);

#endif
