/* A receiver that waits for a small payload can fetch its lines alongside the slot's, and not after
 * it, if it guesses the cell. The guess is only ever prefetched, so a wrong one is harmless to the
 * receiver. It would slow the cell's writer, so a guess counts only if the one before was right.
 *
 * Fetching too early takes the lines from a sender that has yet to write them. So it begins after
 * as many polls as the last few waits took. */
#ifndef HEARTH_P2P_PREFETCH_HINT_H
#define HEARTH_P2P_PREFETCH_HINT_H

#include "base/compiler.h"

enum { PREFETCH_HINT_MOST_BYTES = KIB };

/* Zero at the start. */
struct prefetch_hint {
    const char *cell, *latest;
    int bytes;
    int usual_polls;
};

static inline void prefetch_hint_follow(const struct prefetch_hint *hint, int polls)
{
    if (polls < hint->usual_polls)
        return;
    for (int at = 0; at < hint->bytes; at += CACHE_LINE)
        prefetch(hint->cell + at);
}

/* Single steps lead to the median, whatever the odd long wait. */
static inline void prefetch_hint_note_wait(struct prefetch_hint *hint, int polls)
{
    hint->usual_polls += (polls > hint->usual_polls) - (polls < hint->usual_polls);
}

/* A returned buffer is the first cell to be sent back. So in a ping-pong the same one comes each
 * time, and in an exchange two take turns. */
static inline void prefetch_hint_note_returned(struct prefetch_hint *hint, const char *cell,
                                               int bytes)
{
    hint->bytes = cell == hint->cell ? (int)min64(bytes, PREFETCH_HINT_MOST_BYTES) : 0;
    hint->cell = hint->latest;
    hint->latest = cell;
}

/* A lender names its next cell. It takes too long to fill a large one for any moment to be right.
 */
static inline void prefetch_hint_note_lent(struct prefetch_hint *hint, const char *cell,
                                           const char *next_cell, int bytes)
{
    hint->bytes = cell == hint->cell && bytes <= PREFETCH_HINT_MOST_BYTES ? bytes : 0;
    hint->cell = next_cell;
}

#endif
