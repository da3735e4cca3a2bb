/* A receiver that waits for a small payload can fetch its lines alongside the slot's, and not after
 * it, if it guesses the cell. The guess is only ever prefetched, so a wrong one is harmless.
 *
 * Fetching too early takes the lines from a sender that has yet to write them. So it begins after
 * as many polls as the last few waits took. */
#ifndef HEARTH_P2P_PREFETCH_HINT_H
#define HEARTH_P2P_PREFETCH_HINT_H

#include "base/compiler.h"

enum { PREFETCH_HINT_MOST_BYTES = KIB };

/* Zero at the start. */
struct prefetch_hint {
    const char *cell;
    int bytes;
    int usual_polls;
};

static inline void prefetch_hint_follow(const struct prefetch_hint *hint, int polls)
{
    if (polls < hint->usual_polls)
        return;
    for (int at = 0; at < hint->bytes; at += CACHE_LINE)
        __builtin_prefetch(hint->cell + at);
}

/* Single steps lead to the median, whatever the odd long wait. */
static inline void prefetch_hint_note_wait(struct prefetch_hint *hint, int polls)
{
    hint->usual_polls += (polls > hint->usual_polls) - (polls < hint->usual_polls);
}

/* A returned buffer is the first cell to be sent back, and so the likeliest to come again. */
static inline void prefetch_hint_note_returned(struct prefetch_hint *hint, const char *cell,
                                               int bytes)
{
    hint->cell = cell;
    hint->bytes = (int)min64(bytes, PREFETCH_HINT_MOST_BYTES);
}

/* A lender names its next cell. It takes too long to fill a large one for any moment to be right.
 */
static inline void prefetch_hint_note_lent(struct prefetch_hint *hint, const char *next_cell,
                                           int bytes)
{
    hint->cell = next_cell;
    hint->bytes = bytes <= PREFETCH_HINT_MOST_BYTES ? bytes : 0;
}

#endif
