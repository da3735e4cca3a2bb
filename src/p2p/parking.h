/* Many threads may sleep in one rank, and a message concerns only one of them. So one thread, the
 * *listener*, sleeps on the rank's word and makes progress for all. The others *park*: each sleeps
 * on a word of its own, until what it waits for has happened or the listener's place is free.
 *
 * A wait can park if it has a `watch` function, and then it must call parking_end. */
#ifndef HEARTH_P2P_PARKING_H
#define HEARTH_P2P_PARKING_H

#include "p2p/progress.h"

/* For a wait that has just been armed: makes it the listener, or arms its own word instead. */
void parking_begin(struct wait *wait);
void parking_leave(struct wait *wait);

/* If the caller is the listener, wakes all parked threads, for news that concerns each of them. */
void parking_pass_on_wake_up(void);

static inline void parking_end(struct wait *wait)
{
    if (unlikely(wait->has_slept))
        parking_leave(wait);
}

#endif
