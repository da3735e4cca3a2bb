/* The flat algorithms that move blocks of one size: whoever has data publishes it, and whoever
 * wants it reads it from there. Large blocks take a step for each chunk. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/swap.h"

enum phase { PUBLISHING, READING };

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
