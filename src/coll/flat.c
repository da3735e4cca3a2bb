/* The flat algorithms: whoever has data posts it, and whoever wants it reads it from there.
 *
 * One round, so a small collective takes one cache-line transfer; but a reader visits the board of
 * each of its sources. Large blocks take a step for each piece, and the steps form a pipeline. */
#include "coll/algorithms.h"
#include "coll/payloads.h"
#include "coll/slots.h"

enum phase { POSTING, READING };

static enum audience audience_of(enum collective_kind kind)
{
    if (kind == COLL_ALLREDUCE || kind == COLL_ALLGATHER || kind == COLL_ALLTOALL)
        return AMONG_ALL;
    return kind == COLL_REDUCE || kind == COLL_GATHER ? TO_ROOT : TO_ANYONE;
}

/* A step in which everyone posts a payload that fits in the post, and collects everyone's. */
ALWAYS_INLINE bool meet(struct run *run, const void *payload, int64_t bytes)
{
    if (run->position.phase == POSTING) {
        char *room = slots_claim_small(run);
        if (unlikely(!room))
            return false;
        copy_small(room, payload, bytes);
        slots_post(run, bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    return slots_collect(run, run->slots->size, bytes, 0);
}

bool flat_barrier(struct run *run)
{
    if (!meet(run, NULL, 0))
        return false;
    slots_finish(run, true);
    return true;
}

/* The commonest reduction by far, without what flat_reduce does for the others. */
bool flat_small_allreduce(struct run *run)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    if (!meet(run, reduction->input, run->call->bytes))
        return false;
    /* Its own post may have moved to a reader's cache, so the input is nearer. */
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] =
        in_place ? slots_post_of(slots, slots->rank)->data : reduction->input;
    if (likely(!run->error && run->call->bytes > 0))
        reduction_fold(reduction, reduction->output, slots->leaves, slots->size, run->call->count);
    slots_finish(run, true);
    return true;
}

/* Reductions. Each rank that wants a result evaluates the rank tree for itself. */

static int leaves_wanted(const struct run *run)
{
    int rank = run->comm->rank;
    switch (run->call->kind) {
    case COLL_ALLREDUCE:
        return run->comm->size;
    case COLL_REDUCE:
        return rank == run->call->root ? run->comm->size : 0;
    case COLL_SCAN:
        return rank + 1;
    default:
        return rank;
    }
}

ALWAYS_INLINE bool post_input(struct run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *input = address_plus(reduction->input, offset);
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] = input;
    if (run->call->kind == COLL_REDUCE && slots->rank == run->call->root && !in_place)
        return true;
    char *room = slots_claim(run, count * reduction->element);
    if (!room)
        return false;
    slots_fill(slots, room, input, count * reduction->element);
    slots_post(run, run->call->bytes, audience_of(run->call->kind));
    if (in_place)
        slots->leaves[slots->rank] = room;
    return true;
}

ALWAYS_INLINE bool reduce_step(struct run *run, int64_t offset, int64_t count)
{
    if (run->position.phase == POSTING) {
        if (!post_input(run, offset, count))
            return false;
        run->position.phase = READING;
    }
    int wanted = leaves_wanted(run);
    if (!slots_collect(run, wanted, run->call->bytes, 0))
        return false;
    if (wanted > 0 && likely(!run->error))
        reduction_fold(&run->reduction, address_plus(run->reduction.output, offset),
                       run->slots->leaves, wanted, count);
    slots_finish(run, wanted == run->slots->size);
    return true;
}

bool flat_reduce(struct run *run)
{
    return slots_reduce_in_pieces(run, reduce_step);
}

/* Moving data. A post holds the same piece of each of its owner's blocks: one block, or in a
 * scatter or alltoall one for each rank. Readers go by the size that the poster states, so members
 * stay in step even if a receive count is wrong. */

static bool has_block_per_rank(const struct collective *call)
{
    return call->kind == COLL_SCATTER || call->kind == COLL_ALLTOALL;
}

/* How much of a block of `total` bytes this step carries. */
static int64_t length_now(const struct run *run, int64_t piece, int64_t total)
{
    return max64(0, min64(piece, total - run->position.done));
}

static bool post_pieces(struct run *run, int64_t piece)
{
    const struct collective *call = run->call;
    int64_t total = call->send.first.bytes, length = length_now(run, piece, total);
    int block_count = has_block_per_rank(call) ? run->comm->size : 1;
    char *room = slots_claim(run, block_count * length);
    if (!room)
        return false;
    for (int i = 0; length > 0 && i < block_count; i++, room += length) {
        struct payload block = block_at(&call->send, i);
        if (block_count > 1 && i == run->comm->rank)
            continue;
        if (block.type)
            payload_read(&block, run->position.done, room, length);
        else
            slots_fill(run->slots, room, address_plus(block.base, run->position.done), length);
    }
    slots_post(run, total, audience_of(call->kind));
    run->position.total = max64(run->position.total, total);
    return true;
}

static void read_piece(struct run *run, int64_t piece, int source)
{
    struct payload block = block_at(&run->call->receive, source);
    int64_t total = post_total(slots_post_of(run->slots, source));
    int64_t posted = length_now(run, piece, total);
    int64_t wanted = min64(posted, length_now(run, piece, block.bytes));
    const char *from = slots_payload_of(run->slots, source);
    if (has_block_per_rank(run->call))
        from += run->comm->rank * posted;
    if (wanted > 0)
        payload_write(&block, run->position.done, from, wanted);
    if (unlikely(total > block.bytes))
        run_fail(run, MPI_ERR_TRUNCATE, source);
    run->position.total = max64(run->position.total, total);
    run->moved = true;
}

static void copy_own_block(struct run *run)
{
    int rank = run->comm->rank;
    struct payload to = block_at(&run->call->receive, rank),
                   from = block_at(&run->call->send, rank);
    if (!block_copy(&to, &from))
        run_fail(run, MPI_ERR_TRUNCATE, rank);
}

static bool move_step(struct run *run, int64_t piece, struct rank_range sources, bool sends)
{
    struct position *position = &run->position;
    int rank = run->comm->rank;
    if (position->phase == POSTING) {
        if (sends && !post_pieces(run, piece))
            return false;
        bool is_own_source = sources.count > 1 || (sources.count == 1 && sources.first == rank);
        if (position->done == 0 && is_own_source && !run->call->in_place)
            copy_own_block(run);
        position->phase = READING;
    }
    for (; position->member < sources.count; position->member++) {
        int source = sources.first + position->member;
        if (source == rank)
            continue;
        if (!slots_has_posted(run, source))
            return false;
        read_piece(run, piece, source);
    }
    slots_finish(run, sources.count == run->comm->size);
    return true;
}

bool flat_move(struct run *run)
{
    const struct collective *call = run->call;
    struct rank_range sources = collective_sources(call);
    bool sends = call->kind == COLL_GATHER ? call->root != run->comm->rank
                                           : collective_destinations(call).count > 0;
    bool is_rooted = call->kind != COLL_ALLGATHER && call->kind != COLL_ALLTOALL;
    int64_t piece = is_rooted ? run->slots->piece_bytes : run->slots->lockstep_piece_bytes;
    if (has_block_per_rank(call))
        piece = min64(piece, slots_room_per_member(run->slots));
    do {
        if (!move_step(run, piece, sources, sends))
            return false;
        run->position.done += piece;
    } while (run->position.done < run->position.total);
    return true;
}
