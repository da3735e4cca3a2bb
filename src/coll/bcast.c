/* Broadcasts on slots. A step carries a chunk, and the steps form a pipeline. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/vote.h"

/* As chunks_move, with a vote once the first step has told everyone the size. */
ALWAYS_INLINE bool pipeline(struct coll_run *run, bool (*round)(struct coll_run *, int64_t chunk))
{
    struct position *position = &run->position;
    int64_t chunk = run->slots->chunk_bytes;
    if (unlikely(run->verdict == VERDICT_SLOTS))
        position->done = max64(position->done, chunk);
    do {
        if (!round(run, chunk))
            return false;
        position->done += chunk;
        if (unlikely(position->total > MOST_BYTES_WITHOUT_VOTE) && run->verdict == VERDICT_OPEN) {
            run_call_vote(run);
            return false;
        }
    } while (position->done < position->total);
    return true;
}

/* Flat: all read from the root. Chunks that do not fit in a flag go to the common region. */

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

ALWAYS_INLINE bool flat_round(struct coll_run *run, int64_t chunk)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? publish_for_all(run, chunk) : read_from_root(run, chunk)))
        return false;
    slots_finish(run, false);
    return true;
}

bool flat_bcast(struct coll_run *run)
{
    if (!pipeline(run, flat_round))
        return false;
    if (run->position.total > FLAG_INLINE_BYTES)
        run->slots->common_writer = run->call->root;
    return true;
}

/* Tree: leaders publish each chunk again, so it enters every package, node and L3 once. */

static bool receive_from_upstream(struct coll_run *run, int64_t chunk)
{
    struct slots *slots = run->slots;
    int root = run->call->root, upstream = slots->hierarchy.upstream;
    if (upstream == UPSTREAM_ROOT)
        upstream = root;
    const struct flag_line *flag = slots_look_at(run, upstream);
    if (!flag)
        return false;
    int64_t total = flag_total(flag);
    const char *from = flag_payload(flag, slots, upstream);
    if (slots->hierarchy.has_downstream) {
        int64_t length = chunk_length(run, chunk, total);
        char *room = slots_reserve(run, length);
        if (!room)
            return false;
        copy_any(room, from, length);
        slots_publish(run, total, TO_ANYONE);
    }
    chunk_deliver(run, chunk, root, from, total);
    return true;
}

static bool tree_round(struct coll_run *run, int64_t chunk)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? chunks_publish(run, chunk, TO_ANYONE) : receive_from_upstream(run, chunk)))
        return false;
    slots_finish(run, false);
    return true;
}

bool tree_bcast(struct coll_run *run)
{
    return pipeline(run, tree_round);
}
