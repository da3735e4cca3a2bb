/* A path of limited bandwidth, as a queue that drains with time.
 *
 * Cores run a little ahead of each other, so lines do not arrive in the order of their times. A
 * backlog bears that, where a "free from" time would make an early line wait behind a gap. */
#pragma once

#include "model/hardware.h"

struct link {
    ticks latest, backlog;
};

/* Queues a line that occupies the link for `cost`. Returns how long it waits for those ahead. */
static inline ticks link_use(struct link *link, ticks now, ticks cost)
{
    if (now > link->latest) {
        link->backlog = later(0, link->backlog - (now - link->latest));
        link->latest = now;
    }
    link->backlog += cost;
    return link->backlog - cost;
}
