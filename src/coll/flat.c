/* The flat algorithms: whoever has data publishes it, and whoever wants it reads it from there.
 *
 * One round, so a small collective takes one cache-line transfer; but a reader visits the control
 * block of each of its sources. Large blocks take a step for each chunk, and the steps form a
 * pipeline. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/swap.h"

enum phase { PUBLISHING, READING };

static enum audience audience_of(enum collective_kind kind)
{
    return kind == COLL_ALLREDUCE ? AMONG_ALL : kind == COLL_REDUCE ? TO_ROOT : TO_ANYONE;
}

/* A step in which everyone publishes a payload that fits in the flag, and collects everyone's. */
ALWAYS_INLINE bool meet(struct coll_run *run, const void *payload, int64_t bytes)
{
    if (run->position.phase == PUBLISHING) {
        char *room = slots_reserve_small(run);
        if (unlikely(!room))
            return false;
        copy_small(room, payload, bytes);
        slots_publish(run, bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    return slots_collect(run, run->slots->size, bytes);
}

bool flat_barrier(struct coll_run *run)
{
    if (!meet(run, NULL, 0))
        return false;
    slots_finish(run, true);
    return true;
}

/* The commonest reduction by far, without what flat_reduce does for the others. */
bool flat_small_allreduce(struct coll_run *run)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    if (!meet(run, reduction->input, run->call->bytes))
        return false;
    /* Its own flag may have moved to a reader's cache, so the input is nearer. */
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] =
        in_place ? slots_flag_of(slots, slots->rank)->data : reduction->input;
    if (likely(!run->error && run->call->bytes > 0))
        reduction_fold(reduction, reduction->output, slots->leaves, slots->size, run->call->count);
    slots_finish(run, true);
    return true;
}

/* Reductions. Each rank that wants a result evaluates the rank tree for itself. */

static int leaves_wanted(const struct coll_run *run)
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

ALWAYS_INLINE bool publish_input(struct coll_run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *input = address_plus(reduction->input, offset);
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] = input;
    if (run->call->kind == COLL_REDUCE && slots->rank == run->call->root && !in_place)
        return true;
    char *room = slots_reserve(run, count * reduction->element);
    if (!room)
        return false;
    slots_fill(slots, room, input, count * reduction->element);
    slots_publish(run, run->call->bytes, audience_of(run->call->kind));
    if (in_place)
        slots->leaves[slots->rank] = room;
    return true;
}

ALWAYS_INLINE bool reduce_step(struct coll_run *run, int64_t offset, int64_t count)
{
    if (run->position.phase == PUBLISHING) {
        if (!publish_input(run, offset, count))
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

/* Between two ranks, each chunk of an allreduce has one reader, and so can be swapped. */
ALWAYS_INLINE bool swapped_step(struct coll_run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *own = address_plus(reduction->input, offset);
    int other = 1 - slots->rank;
    if (run->position.phase == PUBLISHING) {
        if (!slots_reserve_small(run))
            return false;
        copy_any_near(swap_buffer(slots, slots->rank, other), own, count * reduction->element);
        slots_publish(run, run->call->bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    if (!slots_collect(run, 2, run->call->bytes))
        return false;
    if (unlikely(run->error)) {
        swap_call_off(run);
        return true;
    }
    char *out = address_plus(reduction->output, offset), *theirs = swap_received(slots, other);
    if (slots->rank == 1) {
        reduction_combine(reduction, out, theirs, own, count);
    } else if (out != own) {
        reduction_combine(reduction, out, own, theirs, count);
    } else {
        reduction_combine(reduction, theirs, own, theirs, count);
        copy_any(out, theirs, count * reduction->element);
    }
    swap_finish(run);
    return true;
}

bool flat_reduce(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    if (run->call->kind == COLL_ALLREDUCE && slots->size == 2 &&
        slots->lockstep_chunk_bytes <= slots->room_per_member)
        return slots_reduce_in_chunks(run, swapped_step);
    return slots_reduce_in_chunks(run, reduce_step);
}

/* Moving data. */

ALWAYS_INLINE bool move_round(struct coll_run *run, int64_t chunk, struct rank_range sources,
                              bool sends, enum audience audience)
{
    struct slots *slots = run->slots;
    struct position *position = &run->position;
    if (position->phase == PUBLISHING) {
        if (sends && !chunks_publish(run, chunk, audience))
            return false;
        chunks_copy_own_block(run, chunk, sources);
        position->phase = READING;
    }
    for (; position->member < sources.count; position->member++) {
        int source = sources.first + position->member;
        if (source == slots->rank)
            continue;
        const struct flag_line *flag = slots_look_at(run, source);
        if (!flag)
            return false;
        int64_t total = flag_total(flag);
        const char *from = flag_payload(flag, slots, source);
        if (has_block_per_rank(run->call))
            from += slots->rank * chunk_length(run, chunk, total);
        chunk_deliver(run, chunk, source, from, total);
    }
    slots_finish(run, audience == AMONG_ALL);
    return true;
}

ALWAYS_INLINE bool scatter_round(struct coll_run *run, int64_t chunk)
{
    int root = run->call->root;
    return move_round(run, chunk, (struct rank_range){root, 1}, run->slots->rank == root,
                      TO_ANYONE);
}

ALWAYS_INLINE bool gather_round(struct coll_run *run, int64_t chunk)
{
    bool is_root = run->slots->rank == run->call->root;
    return move_round(run, chunk, (struct rank_range){0, is_root ? run->slots->size : 0}, !is_root,
                      TO_ROOT);
}

ALWAYS_INLINE bool allgather_round(struct coll_run *run, int64_t chunk)
{
    return move_round(run, chunk, (struct rank_range){0, run->slots->size}, true, AMONG_ALL);
}

bool flat_scatter(struct coll_run *run)
{
    return chunks_move(run, min64(run->slots->chunk_bytes, run->slots->room_per_member),
                       scatter_round);
}

bool flat_gather(struct coll_run *run)
{
    return chunks_move(run, run->slots->chunk_bytes, gather_round);
}

bool flat_allgather(struct coll_run *run)
{
    return chunks_move(run, run->slots->lockstep_chunk_bytes, allgather_round);
}

/* Bcast. Chunks that do not fit in a flag go to the common region. */

ALWAYS_INLINE bool publish_for_all(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    const struct payload *block = &run->call->send.first;
    int64_t length = chunk_length(run, chunk, block->bytes);
    char *room =
        length > FLAG_INLINE_BYTES ? slots_reserve_common(run, length) : slots_reserve_small(run);
    if (!room)
        return false;
    /* Lines that this rank alone has read are in its cache, so streaming would not pay. */
    if (slots->size == 2 && slots->common_writer != slots->rank)
        payload_read(block, run->position.done, room, length);
    else
        chunk_fill(run, room, *block, length);
    slots_publish(run, block->bytes, TO_ANYONE);
    run->position.total = block->bytes;
    return true;
}

ALWAYS_INLINE bool read_from_root(struct coll_run *run, int64_t chunk)
{
    int root = run->call->root;
    const struct flag_line *flag = slots_look_at(run, root);
    if (!flag)
        return false;
    int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
    chunk_deliver(run, chunk, root,
                  length > FLAG_INLINE_BYTES ? slots_read_common(run->slots, root, length)
                                             : flag->data,
                  total);
    return true;
}

ALWAYS_INLINE bool bcast_round(struct coll_run *run, int64_t chunk)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? publish_for_all(run, chunk) : read_from_root(run, chunk)))
        return false;
    slots_finish(run, false);
    return true;
}

bool flat_bcast(struct coll_run *run)
{
    if (!chunks_move(run, run->slots->chunk_bytes, bcast_round))
        return false;
    if (run->position.total > FLAG_INLINE_BYTES)
        run->slots->common_writer = run->call->root;
    return true;
}

/* Alltoall. Chunks are swapped, unless they are so short that they had better share lines. */

static bool is_swapped(int64_t length)
{
    return length >= CACHE_LINE;
}

ALWAYS_INLINE bool publish_for_each(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    int64_t total = run->call->send.first.bytes, length = chunk_length(run, chunk, total);
    if (!is_swapped(length))
        return chunks_publish(run, chunk, AMONG_ALL);
    if (!slots_reserve_small(run))
        return false;
    for (int to = 0; to < slots->size; to++) {
        struct payload block = block_at(&run->call->send, to);
        if (to != slots->rank)
            payload_read(&block, run->position.done, swap_buffer(slots, slots->rank, to), length);
    }
    slots_publish(run, total, AMONG_ALL);
    run->position.total = max64(run->position.total, total);
    return true;
}

ALWAYS_INLINE bool alltoall_round(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    if (run->position.phase == PUBLISHING) {
        if (!publish_for_each(run, chunk))
            return false;
        chunks_copy_own_block(run, chunk, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
    }
    for (int *source = &run->position.member; *source < slots->size; ++*source) {
        if (*source == slots->rank)
            continue;
        const struct flag_line *flag = slots_look_at(run, *source);
        if (!flag)
            return false;
        int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
        const char *from = is_swapped(length)
                               ? swap_received(slots, *source)
                               : flag_payload(flag, slots, *source) + slots->rank * length;
        chunk_deliver(run, chunk, *source, from, total);
    }
    swap_finish(run);
    return true;
}

bool flat_alltoall(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    return chunks_move(run, min64(slots->lockstep_chunk_bytes, slots->room_per_member),
                       alltoall_round);
}
