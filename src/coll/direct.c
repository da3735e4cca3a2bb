/* The direct algorithm: each block travels as one message from its source to its destination, all
 * at once. One round, and a message per partner. It serves every kind that only moves data. */
#include "coll/algorithms.h"

/* Where sizes vary most blocks are often empty, and both ends know which. */
static bool needs_message(const struct coll_run *run, int rank, struct payload block)
{
    bool is_self = rank == run->comm->rank && !comm_is_inter(run->comm);
    bool sizes_vary = run->call->kind == COLL_GATHERV || run->call->kind == COLL_SCATTERV ||
                      run->call->kind == COLL_ALLTOALLV;
    return !is_self && (block.bytes > 0 || !sizes_vary);
}

/* Ranks start with different partners, so that they do not all press on the same one. */
static int partner_in_turn(const struct coll_run *run, struct rank_range partners, int turn)
{
    return partners.first + (run->comm->rank + turn) % partners.count;
}

static void plan_receives(struct coll_run *run, struct rank_range sources)
{
    for (int turn = sources.count; turn > 0; turn--) {
        int rank = partner_in_turn(run, sources, turn);
        struct payload block = block_at(&run->call->receive, rank);
        if (needs_message(run, rank, block))
            schedule_receive(run, run->comm, rank, block);
    }
}

static void plan_sends(struct coll_run *run, struct rank_range destinations)
{
    for (int turn = 0; turn < destinations.count; turn++) {
        int rank = partner_in_turn(run, destinations, turn);
        struct payload block = block_at(&run->call->send, rank);
        if (needs_message(run, rank, block))
            schedule_send(run, run->comm, rank, block);
    }
}

/* Pair by pair, so that one block's worth of extra memory is enough: in round r, ranks whose
 * numbers add up to r swap. */
static void plan_alltoall_in_place(struct coll_run *run)
{
    const struct blocks *blocks = &run->call->receive;
    int size = run->comm->size;
    int64_t longest = 0;
    for (int rank = 0; rank < size; rank++)
        longest = max64(longest, block_at(blocks, rank).bytes);
    char *saved = schedule_scratch(run, longest);
    for (int round = 0; round < size; round++) {
        int rank = (round - run->comm->rank + size) % size;
        struct payload block = block_at(blocks, rank), copy = payload_of_bytes(saved, block.bytes);
        if (!needs_message(run, rank, block))
            continue;
        schedule_copy(run, copy, block);
        schedule_receive(run, run->comm, rank, block);
        schedule_send(run, run->comm, rank, copy);
        schedule_wait(run);
    }
}

/* A rank that is a neighbour several times gets its blocks in order. On a grid, what was sent
 * towards the lower neighbour arrives from the upper one, which matters when they are the same. */
static void plan_neighbours(struct coll_run *run)
{
    const struct collective *call = run->call;
    for (int i = 0; i < call->source_count; i++) {
        int slot = call->is_cartesian ? i ^ 1 : i;
        schedule_receive(run, run->comm, call->sources[slot], block_at(&call->receive, slot));
    }
    for (int i = 0; i < call->destination_count; i++)
        schedule_send(run, run->comm, call->destinations[i], block_at(&call->send, i));
}

static void plan_exchange(struct coll_run *run)
{
    const struct collective *call = run->call;
    struct rank_range sources = collective_sources(call);
    int own = run->comm->rank;
    plan_receives(run, sources);
    plan_sends(run, collective_destinations(call));
    if (!call->in_place && !comm_is_inter(run->comm) && rank_range_includes(sources, own))
        schedule_copy(run, block_at(&call->receive, own), block_at(&call->send, own));
}

void direct_plan(struct coll_run *run)
{
    enum collective_kind kind = run->call->kind;
    if (kind == COLL_NEIGHBOURS)
        plan_neighbours(run);
    else if (run->call->in_place && (kind == COLL_ALLTOALL || kind == COLL_ALLTOALLV))
        plan_alltoall_in_place(run);
    else
        plan_exchange(run);
}
