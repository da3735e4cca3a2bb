/* The flat algorithms that move blocks of one size: whoever has data publishes it, and whoever
 * wants it reads it from there. Large blocks take a step for each chunk. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/sources.h"
#include "coll/swap.h"

enum phase { PUBLISHING, READING };

/* A round in which this rank reads from all the others, going round from `first`. */
struct round {
    int64_t chunk;
    int first, own, size;
};

ALWAYS_INLINE struct round round_from(const struct slots *slots, int64_t chunk, int distance)
{
    return (struct round){chunk, distance, slots->rank, slots->size};
}

ALWAYS_INLINE int rank_at(const void *context, int turn)
{
    const struct round *round = context;
    int distance = round->first + turn;
    int rank =
        round->own + 1 + (distance < round->size - 1 ? distance : distance - round->size + 1);
    return rank < round->size ? rank : rank - round->size;
}

ALWAYS_INLINE const char *locate_chunk(struct coll_run *run, const void *context, int turn,
                                       const struct flag_line *flag)
{
    const struct round *round = context;
    const char *from = flag_payload(flag, run->slots, rank_at(round, turn));
    if (from != flag->data)
        prefetch_payload(from, chunk_length(run, round->chunk, flag_total(flag)));
    return from;
}

ALWAYS_INLINE void read_chunk(struct coll_run *run, const void *context, int turn,
                              const struct flag_line *flag, const char *from)
{
    const struct round *round = context;
    chunk_deliver(run, round->chunk, rank_at(round, turn), from, flag_total(flag));
}

ALWAYS_INLINE bool read_from_all(struct coll_run *run, struct round round)
{
    return sources_read(run, round.size - 1, &round,
                        (struct source_reader){rank_at, locate_chunk, NULL, read_chunk});
}

ALWAYS_INLINE bool gather_round(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    if (slots->rank != run->call->root) {
        if (!chunks_publish(run, chunk, TO_ROOT))
            return false;
    } else {
        if (run->position.phase == PUBLISHING)
            chunks_copy_own_block(run, chunk, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
        if (!read_from_all(run, round_from(slots, chunk, 0)))
            return false;
    }
    slots_finish(run, false);
    return true;
}

bool flat_gather(struct coll_run *run)
{
    return chunks_move(run, run->slots->chunk_bytes, gather_round);
}

/* The ranks of a domain start far apart. So each brings different blocks into their cache, where
 * the others then find them. */
static int allgather_distance(const struct slots *slots)
{
    const struct hierarchy *hierarchy = &slots->hierarchy;
    return hierarchy->domain_count > 1
               ? hierarchy->domain.index * (slots->size - 1) / hierarchy->domain.size
               : 0;
}

ALWAYS_INLINE bool allgather_round(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    if (run->position.phase == PUBLISHING) {
        if (!chunks_publish(run, chunk, AMONG_ALL))
            return false;
        chunks_copy_own_block(run, chunk, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
    }
    if (!read_from_all(run, round_from(slots, chunk, allgather_distance(slots))))
        return false;
    slots_finish(run, true);
    return true;
}

bool flat_allgather(struct coll_run *run)
{
    return chunks_move(run, run->slots->lockstep_chunk_bytes, allgather_round);
}

ALWAYS_INLINE bool scatter_round(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    int root = run->call->root;
    if (slots->rank == root) {
        if (!chunks_publish(run, chunk, TO_ANYONE))
            return false;
        chunks_copy_own_block(run, chunk, (struct rank_range){root, 1});
    } else {
        const struct flag_line *flag = slots_look_at(run, root);
        if (!flag)
            return false;
        int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
        chunk_deliver(run, chunk, root, flag_payload(flag, slots, root) + slots->rank * length,
                      total);
    }
    slots_finish(run, false);
    return true;
}

bool flat_scatter(struct coll_run *run)
{
    return chunks_move(run, min64(run->slots->chunk_bytes, run->slots->room_per_member),
                       scatter_round);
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

ALWAYS_INLINE const char *locate_own_chunk(struct coll_run *run, const void *context, int turn,
                                           const struct flag_line *flag)
{
    const struct round *round = context;
    int source = rank_at(round, turn);
    int64_t length = chunk_length(run, round->chunk, flag_total(flag));
    const char *from = is_swapped(length)
                           ? swap_received(run->slots, source)
                           : flag_payload(flag, run->slots, source) + round->own * length;
    prefetch_payload(from, length);
    return from;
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
    struct round round = round_from(slots, chunk, 0);
    if (!sources_read(run, slots->size - 1, &round,
                      (struct source_reader){rank_at, locate_own_chunk, NULL, read_chunk}))
        return false;
    swap_finish(run);
    return true;
}

bool flat_alltoall(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    return chunks_move(run, min64(slots->lockstep_chunk_bytes, slots->room_per_member),
                       alltoall_round);
}
