/* Counting a rank's calls, waits and traffic: see shm/profile.h for what is kept.
 *
 * An entry point loads one word, the *gate*. Unless that is GATE_PLAIN it takes its *detour*, which
 * refuses a call outside MPI, or else starts the clock, hands the thread a *pass*, and calls the
 * entry point again. So the plain way has no trace of profiling in it, nor of checking or of
 * debug_tools.h, which each hold the gate at a value of their own whether or not anyone profiles.
 */
#ifndef HEARTH_RUNTIME_PROFILE_H
#define HEARTH_RUNTIME_PROFILE_H

#include "base/thread.h"

enum profile_gate {
    GATE_PLAIN,
    GATE_CLOSED,
    GATE_PROFILED,
    GATE_CHECKED,
    GATE_DEBUGGED,
    GATE_KEPT
};

extern atomic_int profile_gate HIDDEN;

static inline enum profile_gate profile_gate_now(void)
{
    return atomic_load_explicit(&profile_gate, memory_order_relaxed);
}

/* With the first holder of the library, and the last. */
void profile_open(void);
void profile_close(void);

/* Makes calls take the detour for a reason of the caller's, or no longer. */
void profile_keep_detour(bool keeps);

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
