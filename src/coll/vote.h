/* Whether a large nonblocking call should use slots.
 *
 * Slots are the quickest way while all ranks stay in the library, but they move one step for each
 * time that every rank looks. A message moves whole as soon as either end looks. So the ranks
 * first *vote*, each by how the program next comes back to the call: those that wait for it, or
 * test it without a break, vote for slots. One vote for messages is enough. */
#ifndef HEARTH_COLL_VOTE_H
#define HEARTH_COLL_VOTE_H

#include "coll/control.h"
#include "coll/run.h"

/* What a rank can publish without waiting for anyone. */
enum { MOST_BYTES_WITHOUT_VOTE = 2 * MOST_STEP_BYTES };

/* Only the root of a bcast is sure of the size, so there the vote follows the first step. */
static inline bool vote_comes_first(const struct collective *call)
{
    int64_t blocks = call->kind == COLL_ALLTOALL ? call->comm->size : 1;
    return call->bytes * blocks > MOST_BYTES_WITHOUT_VOTE && call->kind != COLL_BCAST &&
           call->kind != COLL_GATHER && call->kind != COLL_SCATTER;
}

/* Returns the allreduce that counts the votes. Its algorithm is vote_cast. */
const struct collective *vote_begin(struct coll_run *run);
algorithm vote_cast;
/* Sets the run's `verdict`. */
void vote_end(struct coll_run *run);

#endif
