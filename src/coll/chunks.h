/* What the slot algorithms that only move data have in common.
 *
 * Blocks travel in *rounds*, a chunk of each at a time. A flag holds the same chunk of each of its
 * owner's blocks: one block, or in a scatter or alltoall one for each rank. Readers go by the size
 * that the publisher states, so members stay in step even if a receive count is wrong. */
#ifndef HEARTH_COLL_CHUNKS_H
#define HEARTH_COLL_CHUNKS_H

#include "coll/slots.h"

/* Of a round. Only a leader in allgather.c collects. */
enum round_phase { PUBLISHING, COLLECTING, READING };

static inline bool has_block_per_rank(const struct collective *call)
{
    return call->kind == COLL_SCATTER || call->kind == COLL_ALLTOALL;
}

/* The mean length of an allgather's blocks, but for the longest. */
static inline int64_t allgather_usual_bytes(const struct coll_run *run)
{
    const struct blocks *blocks = &run->call->receive;
    return blocks->list ? (blocks->total - blocks->longest) / (run->slots->size - 1)
                        : run->call->bytes;
}

/* How much of a block of `total` bytes this round carries. */
static inline int64_t chunk_length(const struct coll_run *run, int64_t chunk, int64_t total)
{
    return max64(0, min64(chunk, total - run->position.done));
}

ALWAYS_INLINE void chunk_fill(struct coll_run *run, char *room, struct payload block,
                              int64_t length)
{
    if (unlikely(block.type))
        datatype_pack(block.type, block.base, run->position.done, room, length);
    else
        slots_fill(run, room, address_plus(block.base, run->position.done), length);
}

/* Publishes this round's chunks. False if it must wait. */
ALWAYS_INLINE bool chunks_publish(struct coll_run *run, int64_t chunk, enum audience audience)
{
    const struct collective *call = run->call;
    int64_t total = call->send.first.bytes, length = chunk_length(run, chunk, total);
    int block_count = has_block_per_rank(call) ? run->slots->size : 1;
    char *room =
        slots_reserve_for(run, block_count * length, audience == TO_ROOT ? call->root : FOR_ALL);
    if (!room)
        return false;
    for (int i = 0; length > 0 && i < block_count; i++, room += length)
        if (block_count == 1 || i != run->slots->rank)
            chunk_fill(run, room, block_at(&call->send, i), length);
    slots_publish(run, total, audience);
    run->position.total = max64(run->position.total, total);
    return true;
}

/* `from` is this round's chunk of the block of `total` bytes that `source` sends to this rank. */
ALWAYS_INLINE void chunk_deliver(struct coll_run *run, int64_t chunk, int source, const char *from,
                                 int64_t total)
{
    if (unlikely(total & TOTAL_OF_DIRECTORY)) {
        run_fail(run, MPI_ERR_TRUNCATE, source);
        return;
    }
    struct payload block = block_at(&run->call->receive, source);
    int64_t wanted = chunk_length(run, chunk, min64(total, block.bytes));
    if (wanted > 0)
        payload_write(&block, run->position.done, from, wanted);
    if (unlikely(total > block.bytes))
        run_fail(run, MPI_ERR_TRUNCATE, source);
    run->position.total = max64(run->position.total, total);
    run->moved = true;
}

/* A rank's block for itself takes no slots, and is copied while others are busy: in the first
 * round, or by the root of a scatter once it has published all. */
ALWAYS_INLINE void chunks_copy_own_block(struct coll_run *run, int64_t chunk,
                                         struct rank_range sources)
{
    const struct position *position = &run->position;
    int rank = run->slots->rank;
    bool is_due = run->call->kind == COLL_SCATTER ? position->done + chunk >= position->total
                                                  : position->done == 0;
    if (!is_due || run->call->in_place || !rank_range_includes(sources, rank))
        return;
    struct payload to = block_at(&run->call->receive, rank),
                   from = block_at(&run->call->send, rank);
    if (!payload_copy(&to, &from))
        run_fail(run, MPI_ERR_TRUNCATE, rank);
}

/* Goes through as many rounds as the longest block needs. `round` returns true when it has
 * finished one. */
ALWAYS_INLINE bool chunks_move(struct coll_run *run, int64_t chunk,
                               bool (*round)(struct coll_run *, int64_t chunk))
{
    do {
        if (!round(run, chunk))
            return false;
        run->position.done += chunk;
    } while (run->position.done < run->position.total);
    return true;
}

#endif
