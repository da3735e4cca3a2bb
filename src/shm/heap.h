/* Blocks of a job's shared memory. Any process that has the job open may allocate, and may free
 * what another allocated. Calls take a job-wide lock, so hot paths keep pools of their own. */
#ifndef HEARTH_SHM_HEAP_H
#define HEARTH_SHM_HEAP_H

#include "shm/job.h"

/* A block on `node` (see segment.h), aligned to a cache line, or to a page if it is at least 4 KiB.
 * Gives 0, with the cause noted as MPI_ERR_NO_MEM, if there is no room. */
shared_address heap_allocate(struct job *job, size_t bytes, int node);
shared_address heap_allocate_zeroed(struct job *job, size_t bytes, int node);

/* For small blocks that the library cannot do without: zeroed, or the job ends with a message. */
shared_address heap_require(struct job *job, size_t bytes, int node);

/* `bytes` is what was asked for. Large blocks give their pages back to the system. */
void heap_free(struct job *job, shared_address block, size_t bytes);

/* The node for memory that `sender` writes and `receiver` reads, by the job's placement policy. */
int heap_node_between(const struct peer *sender, const struct peer *receiver);

#endif
