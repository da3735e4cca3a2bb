/* Blocks of a job's shared memory. Any process that has the job open may allocate, and may free
 * what another allocated.
 *
 *     heap.c    this rank's cache of free blocks, by size: no other process is involved
 *     arena.c   the shared record of what is free, which the cache visits in batches
 *     trim.c    the thread that returns idle blocks to the arenas, and idle pages to the kernel */
#ifndef HEARTH_SHM_HEAP_H
#define HEARTH_SHM_HEAP_H

#include "shm/job.h"
#include "shm/trim.h"

/* A block on `node` (see segment.h), aligned to a pair of cache lines, and to a page if its size is
 * a multiple of one or 16 KiB or more. Gives 0, with the cause noted as MPI_ERR_NO_MEM, if there is
 * no room. */
shared_address heap_allocate(struct job *job, enum heap_use use, size_t bytes, int node);
shared_address heap_allocate_zeroed(struct job *job, enum heap_use use, size_t bytes, int node);

/* For a small block that the library cannot do without: ends the job with a message if it is 0. */
shared_address heap_require(shared_address block);

/* `bytes` is what was asked for. In a forked child this does nothing. */
void heap_free(struct job *job, shared_address block, size_t bytes);

/* The same for a block whose pages must not serve again, since they may lie on another node. */
void heap_discard(struct job *job, shared_address block, size_t bytes);

/* Gives the arenas the cached blocks that have not been needed since the last call, or `all`. */
void heap_trim_cache(struct trim_report *report, bool all);

/* The node for memory that `sender` writes and `receiver` reads, by the job's placement policy. */
int heap_node_between(const struct peer *sender, const struct peer *receiver);

/* For a buffer whose size varies from use to use: few size classes, so that the same blocks serve.
 */
static inline size_t heap_coarse_size(size_t bytes)
{
    return (size_t)1 << ceil_log2(bytes);
}

#endif
