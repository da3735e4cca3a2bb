/* The flat algorithms that move blocks of one size: whoever has data publishes it, and whoever
 * wants it reads it from there. Large blocks take a step for each chunk. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/sources.h"
#include "coll/swap.h"

/* What the loops over sources need, where no store can change it. */
struct round {
    int64_t chunk, done;
    const int *order;
    char *const *bulk_areas;
    struct blocks receive;
};

ALWAYS_INLINE struct round round_of(const struct coll_run *run, int64_t chunk)
{
    const struct blocks *blocks = &run->call->receive;
    return (struct round){chunk,
                          run->position.done,
                          sources_order(run),
                          run->slots->bulk_areas,
                          {.first = blocks->first, .stride = blocks->stride, .list = blocks->list}};
}

ALWAYS_INLINE int rank_at(const void *context, int turn)
{
    return ((const struct round *)context)->order[turn];
}

ALWAYS_INLINE const char *locate_chunk(struct coll_run *run, const void *context, int turn,
                                       const struct flag_line *flag)
{
    const struct round *round = context;
    (void)run;
    if (!flag_offset(flag))
        return flag->data;
    const char *from = round->bulk_areas[rank_at(round, turn)] + flag_offset(flag);
    prefetch_payload(from, min64(round->chunk, flag_total(flag) - round->done));
    return from;
}

ALWAYS_INLINE void read_chunk(struct coll_run *run, const void *context, int turn,
                              const struct flag_line *flag, const char *from)
{
    const struct round *round = context;
    int source = rank_at(round, turn);
    int64_t total = flag_total(flag);
    struct payload block = block_at(&round->receive, source);
    if (likely(total == block.bytes && total <= round->chunk && !block.type && !round->done))
        copy_alike(block.base, from, total);
    else
        chunk_deliver(run, round->chunk, source, from, total);
}

/* An alltoall's chunks are swapped, unless they are so short that they had better share lines. */
static bool is_swapped(const struct slots *slots, int64_t length)
{
    return length >= CACHE_LINE && swap_suits(slots);
}

ALWAYS_INLINE const char *own_chunk_in(const struct slots *slots, int source,
                                       const struct flag_line *flag, int64_t length)
{
    return is_swapped(slots, length) ? swap_received(slots, source)
                                     : flag_payload(flag, slots, source) + slots->rank * length;
}

/* A lone source needs no batch. */
ALWAYS_INLINE bool read_from_other(struct coll_run *run, int64_t chunk)
{
    const struct slots *slots = run->slots;
    int source = 1 - slots->rank;
    bool is_mutual = run->call->kind != COLL_GATHER;
    int64_t expected = block_at(&run->call->receive, source).bytes;
    if (is_mutual && is_swapped(slots, expected))
        swap_spin_on_other(run, expected);
    const struct flag_line *flag = slots_look_at(run, source);
    if (!flag)
        return false;
    int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
    chunk_deliver(run, chunk, source,
                  run->call->kind == COLL_ALLTOALL || (is_mutual && is_swapped(slots, length))
                      ? own_chunk_in(slots, source, flag, length)
                      : flag_payload(flag, slots, source),
                  total);
    return true;
}

ALWAYS_INLINE bool read_from_all(struct coll_run *run, int64_t chunk, int per_batch,
                                 source_locator *locate)
{
    if (run->slots->size == 2)
        return read_from_other(run, chunk);
    struct round round = round_of(run, chunk);
    return sources_read(run, run->slots->size - 1, per_batch, &round,
                        (struct source_reader){rank_at, locate, NULL, read_chunk});
}

static struct payload gathered_chunk(const struct coll_run *run, int source,
                                     const struct flag_line *flag)
{
    return payload_of_bytes(flag_payload(flag, run->slots, source),
                            chunk_length(run, run->slots->chunk_bytes, flag_total(flag)));
}

ALWAYS_INLINE bool gather_round(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    if (slots->rank != run->call->root) {
        if (!chunks_publish(run, chunk, TO_ROOT))
            return false;
        sources_prefetch_for_root(run, run->call->bytes, gathered_chunk);
    } else {
        if (run->position.phase == PUBLISHING)
            chunks_copy_own_block(run, chunk, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
        if (!read_from_all(run, chunk, SOURCES_PER_BATCH, locate_chunk))
            return false;
    }
    slots_finish(run, false);
    return true;
}

bool flat_gather(struct coll_run *run)
{
    return chunks_move(run, run->slots->chunk_bytes, gather_round);
}

/* Long blocks go by the irregular algorithm. A root in place knows only how much room it has, and
 * so does what its first source did. */
bool flat_gather_by_size(struct coll_run *run)
{
    enum { LONGEST_AMONG_FEW = 256 * KIB };
    const struct slots *slots = run->slots;
    bool is_long =
        run->call->bytes > (slots->size > MANY_PEERS ? BUSY_ROOT_SHORT_BYTES : LONGEST_AMONG_FEW);
    if (run->call->in_place && slots->rank == run->call->root && slots->size > 1) {
        const struct flag_line *flag = slots_look_at(run, sources_order(run)[0]);
        if (!flag)
            return false;
        is_long = flag_total(flag) & TOTAL_OF_DIRECTORY;
    }
    run->advance = is_long ? flat_irregular : flat_gather;
    return run->advance(run);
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
    int64_t usual = allgather_usual_bytes(run);
    bool is_shared = usual > FLAG_INLINE_BYTES && !slots->oversubscribed;
    if (!read_from_all(run, chunk, is_shared ? sources_per_shared_batch(usual) : SOURCES_PER_BATCH,
                       locate_chunk))
        return false;
    slots_finish(run, true);
    return true;
}

/* Between two ranks each chunk has one reader, and so can be swapped. */
bool flat_allgather(struct coll_run *run)
{
    if (run->slots->size == 2)
        return flat_alltoall(run);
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

/* Alltoall. */

ALWAYS_INLINE bool publish_for_each(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    int64_t total = run->call->send.first.bytes, length = chunk_length(run, chunk, total);
    if (!is_swapped(run->slots, length))
        return chunks_publish(run, chunk, AMONG_ALL);
    if (!swap_reserve(run))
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
    const char *from = own_chunk_in(run->slots, source, flag, length);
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
    if (!read_from_all(run, chunk, SOURCES_PER_BATCH, locate_own_chunk))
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
