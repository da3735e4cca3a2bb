/* How far a peer's cache is from this rank's: the one estimate that messages, collectives and
 * windows all go by.
 *
 * For bound ranks it follows from their places. Otherwise, and in a virtual machine whose cores
 * seem to share a cache, it is measured as the job runs: a line that the peer has just written is
 * *far* if it takes nearly as long to load as one from memory. Only x86-64 can time that. */
#ifndef HEARTH_COPY_DISTANCE_H
#define HEARTH_COPY_DISTANCE_H

#include "shm/job.h"

/* In the order of the words of HEARTH_DISTANCE. */
enum distance { DISTANCE_UNKNOWN, DISTANCE_NEAR, DISTANCE_FAR };

enum distance distance_between(const struct place *a, const struct place *b, bool is_virtual);

void distance_update(struct peer *peer, const void *line);

/* The distance for copying `bytes` to or from the peer. `line` is one that it has written lately,
 * and this rank has not read since; or NULL if there is none. */
static inline enum distance distance_to(struct peer *peer, const void *line, int64_t bytes)
{
    /* Threads may overwrite each other's updates, which only shifts the next measurement. */
    int64_t left = atomic_load_explicit(&peer->bytes_until_probe, memory_order_relaxed) - bytes;
    atomic_store_explicit(&peer->bytes_until_probe, left, memory_order_relaxed);
    if (unlikely(left < 0))
        distance_update(peer, line);
    return atomic_load_explicit(&peer->distance, memory_order_relaxed);
}

#endif
