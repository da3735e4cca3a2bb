/* Skipping the turns of a wait loop that find nothing, where the host would spend most of its time.
 *
 * A *turn* goes from a pause or yield, over atomic loads of shared memory, to the next. It is empty
 * if it is short, misses no line and writes no shared one. After many empty turns, a process skips
 * some before each that it runs, but stops skipping once another core takes a line from its cache.
 * So it sees news in the same turn as it would have. Only a loop that counts its turns lasts
 * longer. */
#pragma once

#include "model/hardware.h"

struct idling {
    enum idle_step { IDLE_NONE, IDLE_PAUSE, IDLE_YIELD } last_step; /* in this turn */
    int64_t empty_turns;                                            /* in a row, with the skipped */
    ticks turn_began;
    uint64_t lines_taken; /* the cache's count at that time */
};

extern bool idling_skips_turns;

/* At an atomic load of shared memory, if `last_step` is set. */
void idling_end_turn(void);
