/* The direct algorithm: each block travels as one message from its source to its destination, all
 * at once. One round, and a message per partner. It serves every kind that only moves data.
 *
 * A reduction takes two such rounds: each rank gets everyone's part of its own share of the
 * elements, and sends out the result. So all ranks do the same amount of work, at the same time. */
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
void direct_plan_swaps(struct coll_run *run, int64_t longest_left_out)
{
    const struct blocks *blocks = &run->call->receive;
    int size = run->comm->size;
    int64_t longest = 0;
    for (int rank = 0; rank < size; rank++)
        longest = max64(longest, block_at(blocks, rank).bytes);
    if (longest <= longest_left_out)
        return;
    char *saved = schedule_scratch(run, longest);
    for (int round = 0; round < size; round++) {
        int rank = (round - run->comm->rank + size) % size;
        struct payload block = block_at(blocks, rank), copy = payload_of_bytes(saved, block.bytes);
        if (rank == run->comm->rank || block.bytes <= longest_left_out)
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

static struct payload share_in(const struct coll_run *run, const char *vector, int rank)
{
    int64_t element = run->reduction.element, start = collective_share_start(run->call, rank);
    return payload_of_bytes(address_plus(vector, start * element),
                            (collective_share_start(run->call, rank + 1) - start) * element);
}

static void plan_reduce_share(struct coll_run *run, struct payload result)
{
    const char *input = run->reduction.input;
    int own = run->comm->rank, size = run->comm->size;
    const char **leaves = (const char **)schedule_scratch(run, size * (int64_t)sizeof *leaves);
    for (int turn = 0; leaves && turn < size; turn++) {
        int rank = (own + turn) % size;
        struct payload share = share_in(run, input, rank), leaf = share;
        if (rank != own || input == run->reduction.output)
            leaf = payload_of_bytes(schedule_scratch(run, result.bytes), result.bytes);
        leaves[rank] = leaf.base;
        if (rank != own) {
            schedule_receive(run, run->comm, rank, leaf);
            schedule_send(run, run->comm, rank, share);
        } else if (leaf.base != share.base) {
            schedule_copy(run, leaf, share);
        }
    }
    schedule_wait(run);
    schedule_fold(run, result, leaves);
}

static void plan_reduction(struct coll_run *run)
{
    const struct collective *call = run->call;
    int own = run->comm->rank, size = run->comm->size;
    bool wants_all =
        call->kind == COLL_ALLREDUCE || (call->kind == COLL_REDUCE && own == call->root);
    struct payload result = share_in(run, run->reduction.output, own);
    if (!wants_all)
        result.base =
            call->kind == COLL_REDUCE ? schedule_scratch(run, result.bytes) : run->reduction.output;
    plan_reduce_share(run, result);
    for (int turn = 1; turn < size; turn++) {
        int rank = (own + turn) % size;
        if (wants_all)
            schedule_receive(run, run->comm, rank, share_in(run, run->reduction.output, rank));
        if (call->kind == COLL_ALLREDUCE || (call->kind == COLL_REDUCE && rank == call->root))
            schedule_send(run, run->comm, rank, result);
    }
}

void direct_plan(struct coll_run *run)
{
    enum collective_kind kind = run->call->kind;
    if (collective_reduces(run->call))
        plan_reduction(run);
    else if (kind == COLL_NEIGHBOURS)
        plan_neighbours(run);
    else if (run->call->in_place && (kind == COLL_ALLTOALL || kind == COLL_ALLTOALLV))
        direct_plan_swaps(run, 0);
    else
        plan_exchange(run);
}
