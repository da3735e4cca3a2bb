/* A receiver that waits for a small payload can fetch its lines alongside the slot's, and not after
 * it, if it guesses the cell. The guess is only ever prefetched, so a wrong one is harmless.
 *
 * Fetching too early takes the lines from a sender that has yet to write them. So it begins after
 * as many polls as the last few waits took. */
#ifndef HEARTH_P2P_FORECAST_H
#define HEARTH_P2P_FORECAST_H

#include "base/compiler.h"

enum { FORECAST_MOST_BYTES = KIB };

/* Zero at the start. */
struct forecast {
    const char *cell;
    int bytes;
    int usual_polls;
};

static inline void forecast_prefetch(const struct forecast *forecast, int polls)
{
    if (polls < forecast->usual_polls)
        return;
    for (int at = 0; at < forecast->bytes; at += CACHE_LINE)
        __builtin_prefetch(forecast->cell + at);
}

/* Single steps lead to the median, whatever the odd long wait. */
static inline void forecast_note_wait(struct forecast *forecast, int polls)
{
    forecast->usual_polls += (polls > forecast->usual_polls) - (polls < forecast->usual_polls);
}

/* A gift is the first cell to be sent back, and so the likeliest to come again. */
static inline void forecast_note_gift(struct forecast *forecast, const char *cell, int bytes)
{
    forecast->cell = cell;
    forecast->bytes = (int)min64(bytes, FORECAST_MOST_BYTES);
}

/* A lender names its next cell. It takes too long to fill a large one for any moment to be right.
 */
static inline void forecast_note_loan(struct forecast *forecast, const char *next_cell, int bytes)
{
    forecast->cell = next_cell;
    forecast->bytes = bytes <= FORECAST_MOST_BYTES ? bytes : 0;
}

#endif
