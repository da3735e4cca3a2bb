/* The flat algorithms: whoever has data posts it, and whoever wants it reads it from there.
 *
 * One round, so a small collective takes one cache-line transfer; but a reader visits the board of
 * each of its sources. Large blocks take a step for each piece, and the steps form a pipeline. */
#include "coll/algorithms.h"
#include "coll/pieces.h"
#include "coll/trade.h"

enum phase { POSTING, READING };

static enum audience audience_of(enum collective_kind kind)
{
    return kind == COLL_ALLREDUCE ? AMONG_ALL : kind == COLL_REDUCE ? TO_ROOT : TO_ANYONE;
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
    return slots_collect(run, run->slots->size, bytes);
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
    if (!slots_collect(run, wanted, run->call->bytes))
        return false;
    if (wanted > 0 && likely(!run->error))
        reduction_fold(&run->reduction, address_plus(run->reduction.output, offset),
                       run->slots->leaves, wanted, count);
    slots_finish(run, run->call->kind == COLL_ALLREDUCE);
    return true;
}

/* Between two ranks, each piece of an allreduce has one reader, and so can be traded. */
ALWAYS_INLINE bool traded_step(struct run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *own = address_plus(reduction->input, offset);
    int other = 1 - slots->rank;
    if (run->position.phase == POSTING) {
        if (!slots_claim_small(run))
            return false;
        copy_any_near(trade_tray(slots, slots->rank, other), own, count * reduction->element);
        slots_post(run, run->call->bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    if (!slots_collect(run, 2, run->call->bytes))
        return false;
    if (unlikely(run->error)) {
        trade_call_off(run);
        return true;
    }
    char *out = address_plus(reduction->output, offset), *theirs = trade_received(slots, other);
    if (slots->rank == 1) {
        reduction_combine(reduction, out, theirs, own, count);
    } else if (out != own) {
        reduction_combine(reduction, out, own, theirs, count);
    } else {
        reduction_combine(reduction, theirs, own, theirs, count);
        copy_any(out, theirs, count * reduction->element);
    }
    trade_finish(run);
    return true;
}

bool flat_reduce(struct run *run)
{
    const struct slots *slots = run->slots;
    if (run->call->kind == COLL_ALLREDUCE && slots->size == 2 &&
        slots->lockstep_piece_bytes <= slots->room_per_member)
        return slots_reduce_in_pieces(run, traded_step);
    return slots_reduce_in_pieces(run, reduce_step);
}

/* Moving data. */

ALWAYS_INLINE bool move_round(struct run *run, int64_t piece, struct rank_range sources, bool sends,
                              enum audience audience)
{
    struct slots *slots = run->slots;
    struct position *position = &run->position;
    if (position->phase == POSTING) {
        if (sends && !pieces_post(run, piece, audience))
            return false;
        pieces_copy_own_block(run, piece, sources);
        position->phase = READING;
    }
    for (; position->member < sources.count; position->member++) {
        int source = sources.first + position->member;
        if (source == slots->rank)
            continue;
        const struct post *post = slots_look_at(run, source);
        if (!post)
            return false;
        int64_t total = post_total(post);
        const char *from = post_payload(post, slots, source);
        if (has_block_per_rank(run->call))
            from += slots->rank * piece_length(run, piece, total);
        piece_deliver(run, piece, source, from, total);
    }
    slots_finish(run, audience == AMONG_ALL);
    return true;
}

ALWAYS_INLINE bool scatter_round(struct run *run, int64_t piece)
{
    int root = run->call->root;
    return move_round(run, piece, (struct rank_range){root, 1}, run->slots->rank == root,
                      TO_ANYONE);
}

ALWAYS_INLINE bool gather_round(struct run *run, int64_t piece)
{
    bool is_root = run->slots->rank == run->call->root;
    return move_round(run, piece, (struct rank_range){0, is_root ? run->slots->size : 0}, !is_root,
                      TO_ROOT);
}

ALWAYS_INLINE bool allgather_round(struct run *run, int64_t piece)
{
    return move_round(run, piece, (struct rank_range){0, run->slots->size}, true, AMONG_ALL);
}

bool flat_scatter(struct run *run)
{
    return pieces_move(run, min64(run->slots->piece_bytes, run->slots->room_per_member),
                       scatter_round);
}

bool flat_gather(struct run *run)
{
    return pieces_move(run, run->slots->piece_bytes, gather_round);
}

bool flat_allgather(struct run *run)
{
    return pieces_move(run, run->slots->lockstep_piece_bytes, allgather_round);
}

/* Bcast. Pieces that do not fit in a post go to the common stretch. */

ALWAYS_INLINE bool post_for_all(struct run *run, int64_t piece)
{
    struct slots *slots = run->slots;
    const struct payload *block = &run->call->send.first;
    int64_t length = piece_length(run, piece, block->bytes);
    char *room =
        length > POST_INLINE_BYTES ? slots_claim_common(run, length) : slots_claim_small(run);
    if (!room)
        return false;
    /* Lines that this rank alone has read are in its cache, so streaming would not pay. */
    if (slots->size == 2 && slots->common_writer != slots->rank)
        payload_read(block, run->position.done, room, length);
    else
        piece_fill(run, room, *block, length);
    slots_post(run, block->bytes, TO_ANYONE);
    run->position.total = block->bytes;
    return true;
}

ALWAYS_INLINE bool read_from_root(struct run *run, int64_t piece)
{
    int root = run->call->root;
    const struct post *post = slots_look_at(run, root);
    if (!post)
        return false;
    int64_t total = post_total(post), length = piece_length(run, piece, total);
    piece_deliver(run, piece, root,
                  length > POST_INLINE_BYTES ? slots_read_common(run->slots, root, length)
                                             : post->data,
                  total);
    return true;
}

ALWAYS_INLINE bool bcast_round(struct run *run, int64_t piece)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? post_for_all(run, piece) : read_from_root(run, piece)))
        return false;
    slots_finish(run, false);
    return true;
}

bool flat_bcast(struct run *run)
{
    if (!pieces_move(run, run->slots->piece_bytes, bcast_round))
        return false;
    if (run->position.total > POST_INLINE_BYTES)
        run->slots->common_writer = run->call->root;
    return true;
}

/* Alltoall. Pieces are traded, unless they are so short that they had better share lines. */

static bool is_traded(int64_t length)
{
    return length >= CACHE_LINE;
}

ALWAYS_INLINE bool post_for_each(struct run *run, int64_t piece)
{
    struct slots *slots = run->slots;
    int64_t total = run->call->send.first.bytes, length = piece_length(run, piece, total);
    if (!is_traded(length))
        return pieces_post(run, piece, AMONG_ALL);
    if (!slots_claim_small(run))
        return false;
    for (int to = 0; to < slots->size; to++) {
        struct payload block = block_at(&run->call->send, to);
        if (to != slots->rank)
            payload_read(&block, run->position.done, trade_tray(slots, slots->rank, to), length);
    }
    slots_post(run, total, AMONG_ALL);
    run->position.total = max64(run->position.total, total);
    return true;
}

ALWAYS_INLINE bool alltoall_round(struct run *run, int64_t piece)
{
    struct slots *slots = run->slots;
    if (run->position.phase == POSTING) {
        if (!post_for_each(run, piece))
            return false;
        pieces_copy_own_block(run, piece, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
    }
    for (int *source = &run->position.member; *source < slots->size; ++*source) {
        if (*source == slots->rank)
            continue;
        const struct post *post = slots_look_at(run, *source);
        if (!post)
            return false;
        int64_t total = post_total(post), length = piece_length(run, piece, total);
        const char *from = is_traded(length)
                               ? trade_received(slots, *source)
                               : post_payload(post, slots, *source) + slots->rank * length;
        piece_deliver(run, piece, *source, from, total);
    }
    trade_finish(run);
    return true;
}

bool flat_alltoall(struct run *run)
{
    const struct slots *slots = run->slots;
    return pieces_move(run, min64(slots->lockstep_piece_bytes, slots->room_per_member),
                       alltoall_round);
}
