/* Where a rank runs, as against where it is bound (rank_record.place). Linux seldom moves a busy
 * process to another L3 or node, so a look now and then is a good guess. It steers speed alone. */
#ifndef HEARTH_SHM_WHEREABOUTS_H
#define HEARTH_SHM_WHEREABOUTS_H

#include "shm/job.h"

/* Publishes the caller's present node, unless it is bound within one. */
void whereabouts_note_node(void);

/* Does that, and gives the caller's place with the present L3, node and package for those that its
 * binding leaves open. */
struct place whereabouts_look(void);

/* The node that a rank is bound within, or else last saw itself on; otherwise NODE_ANY. */
static inline int whereabouts_node(const struct peer *peer)
{
    const struct rank_record *record = peer->record;
    return record->place.node >= 0
               ? record->place.node
               : atomic_load_explicit(&record->seen_node, memory_order_relaxed) - 1;
}

#endif
