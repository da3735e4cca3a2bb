/* Private copies of shared blocks, which take the blocks' place in a forked child.
 *
 * The parent makes them before the fork, since afterwards it goes on writing. Only pages that have
 * been touched are copied. Whatever else lies between the blocks in their segments is lost to the
 * child. If memory is too short for a copy, the child's writes are still its own, but it sees the
 * parent's in the pages that it has not written. */
#ifndef HEARTH_RMA_SNAPSHOT_H
#define HEARTH_RMA_SNAPSHOT_H

#include "shm/job.h"

struct snapshot_block {
    shared_address start; /* in this process's job */
    size_t bytes;
};

/* Sorts the blocks. */
struct snapshot *snapshot_take(struct snapshot_block *blocks, size_t count);

/* One of these ends a snapshot, which may be NULL: the first in the child, the other in the parent.
 */
void snapshot_install(struct snapshot *snapshot);
void snapshot_drop(struct snapshot *snapshot);

#endif
