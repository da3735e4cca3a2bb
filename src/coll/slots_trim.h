/* Gives the pages of a member's own region back once it is idle, from the thread of shm/trim.h.
 *
 * A run *marks* the region with its ticket before it reserves there. The thread clears the region
 * if the mark has stood for a tick, its run has ended, and all members have finished the steps up
 * to that end. Both change the mark by compare-and-swap, so only one of them gets its way. */
#ifndef HEARTH_COLL_SLOTS_TRIM_H
#define HEARTH_COLL_SLOTS_TRIM_H

#include "base/list.h"
#include "coll/run.h"

struct slots_trim {
    _Atomic uint64_t mark;
    const struct sequence *sequence; /* published by the mark */
    /* The thread's. */
    uint64_t seen_mark, seen_step;
    bool is_due; /* to be cleared, if the mark is still the one seen */
    struct list item;
};

void slots_trim_add(struct slots *slots);
void slots_trim_remove(struct slots *slots);

/* Waits while the thread is clearing the region. */
void slots_trim_mark(struct coll_run *run);

#endif
