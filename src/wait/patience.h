/* When a test that finds nothing should give a shared core away.
 *
 * A program that only waits should yield soon. One that tests between pieces of work should not,
 * since a context switch costs as much as a hundred tests. The two differ in how a run of failed
 * tests ends: the first goes on when something has arrived, but the second *sends* though nothing
 * has. Such a run makes the thread *patient* for twice as many tests, and each yield halves that.
 */
#ifndef HEARTH_WAIT_PATIENCE_H
#define HEARTH_WAIT_PATIENCE_H

#include "base/thread.h"

enum { MOST_PATIENCE = 512 };

static inline void patience_note_news(struct idle_polls *polls)
{
    polls->in_a_row = polls->since_yield = 0;
}

/* Counts a failed test, and says whether to yield. That is never before `least` of them. `sent` is
 * any number that changes when the program sends. */
static inline bool patience_runs_out(struct idle_polls *polls, uint64_t sent, unsigned least)
{
    if (unlikely(sent != polls->sent)) {
        polls->patience = max64(polls->patience, min64(2L * polls->in_a_row, MOST_PATIENCE));
        polls->sent = sent;
        patience_note_news(polls);
    }
    polls->in_a_row++;
    if (likely(++polls->since_yield < least) || polls->since_yield < polls->patience)
        return false;
    polls->since_yield = 0;
    polls->patience /= 2;
    return true;
}

#endif
