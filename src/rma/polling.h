/* A program may wait by reading a window in a loop. Such a loop has to keep other traffic moving,
 * and to give away a core that the awaited rank needs. */
#ifndef HEARTH_RMA_POLLING_H
#define HEARTH_RMA_POLLING_H

#include "rma/win.h"

extern _Thread_local int calls_until_poll HIDDEN __attribute__((tls_model("initial-exec")));
extern _Thread_local bool worked_since_poll HIDDEN __attribute__((tls_model("initial-exec")));

/* For an accumulate that fetches nothing. A loop that makes long ones is at work, and keeps its
 * core. */
static inline void polling_note_update(int64_t bytes)
{
    enum { LONGEST_SIGNAL = 256 };
    if (bytes > LONGEST_SIGNAL)
        worked_since_poll = true;
}

void polling_make_progress(const struct win *win);

/* For each call that such a loop could be made of. */
static inline void polling_count_call(const struct win *win)
{
    if (unlikely(--calls_until_poll < 0))
        polling_make_progress(win);
}

/* The same for a fast path. False if it is time to poll, which is left to the slow path. */
static inline bool polling_try_count_call(void)
{
    return likely(--calls_until_poll >= 0);
}

#endif
