/* What the slot algorithms that only move data have in common.
 *
 * Blocks travel in *rounds*, a piece of each at a time. A post holds the same piece of each of its
 * owner's blocks: one block, or in a scatter or alltoall one for each rank. Readers go by the size
 * that the poster states, so members stay in step even if a receive count is wrong. */
#ifndef HEARTH_COLL_PIECES_H
#define HEARTH_COLL_PIECES_H

#include "coll/slots.h"

static inline bool has_block_per_rank(const struct collective *call)
{
    return call->kind == COLL_SCATTER || call->kind == COLL_ALLTOALL;
}

/* How much of a block of `total` bytes this round carries. */
static inline int64_t piece_length(const struct run *run, int64_t piece, int64_t total)
{
    return max64(0, min64(piece, total - run->position.done));
}

ALWAYS_INLINE void piece_fill(struct run *run, char *room, struct payload block, int64_t length)
{
    if (unlikely(block.type))
        datatype_pack(block.type, block.base, run->position.done, room, length);
    else
        slots_fill(run->slots, room, address_plus(block.base, run->position.done), length);
}

/* Posts this round's pieces. False if it must wait. */
ALWAYS_INLINE bool pieces_post(struct run *run, int64_t piece, enum audience audience)
{
    const struct collective *call = run->call;
    int64_t total = call->send.first.bytes, length = piece_length(run, piece, total);
    int block_count = has_block_per_rank(call) ? run->slots->size : 1;
    char *room = slots_claim(run, block_count * length);
    if (!room)
        return false;
    for (int i = 0; length > 0 && i < block_count; i++, room += length)
        if (block_count == 1 || i != run->slots->rank)
            piece_fill(run, room, block_at(&call->send, i), length);
    slots_post(run, total, audience);
    run->position.total = max64(run->position.total, total);
    return true;
}

/* `from` is this round's piece of the block of `total` bytes that `source` sends to this rank. */
ALWAYS_INLINE void piece_deliver(struct run *run, int64_t piece, int source, const char *from,
                                 int64_t total)
{
    struct payload block = block_at(&run->call->receive, source);
    int64_t wanted = piece_length(run, piece, min64(total, block.bytes));
    if (wanted > 0)
        payload_write(&block, run->position.done, from, wanted);
    if (unlikely(total > block.bytes))
        run_fail(run, MPI_ERR_TRUNCATE, source);
    run->position.total = max64(run->position.total, total);
    run->moved = true;
}

/* A rank's block for itself takes no slots, and is copied while others are busy: in the first
 * round, or by the root of a scatter once it has posted all. */
ALWAYS_INLINE void pieces_copy_own_block(struct run *run, int64_t piece, struct rank_range sources)
{
    const struct position *position = &run->position;
    int rank = run->slots->rank;
    bool is_due = run->call->kind == COLL_SCATTER ? position->done + piece >= position->total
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
ALWAYS_INLINE bool pieces_move(struct run *run, int64_t piece,
                               bool (*round)(struct run *, int64_t piece))
{
    do {
        if (!round(run, piece))
            return false;
        run->position.done += piece;
    } while (run->position.done < run->position.total);
    return true;
}

#endif
