/* The hierarchical allgather, for short blocks among many ranks.
 *
 * In the flat algorithm each rank fetches a line or more from every other, however little that
 * holds. Here the first of each *row* of 8 ranks is its leader. It publishes the row's blocks
 * *packed*, with their lengths in its flag, and all ranks read only the leaders. 128 blocks of
 * 8 bytes then take 32 lines instead of 128, and those of 56 bytes 128 instead of 256.
 *
 *     flag of rank 8:  | lengths 56 56 0 24 ... |      its payload:  | of 8 | of 9 | of 11 | ...
 *
 * Ranks need not agree on the algorithm. As in the flat one, each publishes one flag, which leads
 * to its own block. A leader does not pack if it has chosen the flat one, or if a block is longer
 * than it expected. A rank that meets such a leader goes over to the flat algorithm. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/joint_copy.h"
#include "coll/sources.h"

enum { ROW_RANKS = 8 };

typedef uint16_t block_length;
static_assert(ROW_RANKS * sizeof(block_length) <= FLAG_INLINE_BYTES, "a row's lengths fit");

static int row_length(const struct slots *slots, int leader)
{
    return (int)min64(ROW_RANKS, slots->size - leader);
}

/* Leading. */

ALWAYS_INLINE int follower_at(const void *leader, int turn)
{
    return *(const int *)leader + 1 + turn;
}

ALWAYS_INLINE const char *locate_block(struct coll_run *run, const void *leader, int turn,
                                       const struct flag_line *flag)
{
    const char *block = flag_payload(flag, run->slots, follower_at(leader, turn));
    prefetch_payload(block, flag_total(flag));
    return block;
}

/* `position.carried` counts the blocks that the leader has room for. */
ALWAYS_INLINE void note_block(struct coll_run *run, const void *leader, int turn,
                              const struct flag_line *flag, const char *block)
{
    (void)leader;
    run->slots->leaves[1 + turn] = block;
    run->position.carried += flag_total(flag) <= run->call->bytes;
}

/* All ranks have read these lines, so taking them back is slow, and starts before the wait. */
static bool reserve_row(struct coll_run *run, int count)
{
    const struct payload *own = &run->call->send.first;
    char *room = slots_reserve_bulk(run, count * run->call->bytes);
    if (!room)
        return false;
    prefetch_range_for_writing(room, count * run->call->bytes);
    payload_read(own, 0, room, own->bytes);
    return true;
}

static void pack_row(const struct coll_run *run, int count)
{
    struct slots *slots = run->slots;
    struct flag_line *flag = slots_flag_of(slots, slots->rank);
    char *room = slots_reserved_room(slots);
    block_length lengths[ROW_RANKS] = {(block_length)run->call->send.first.bytes};
    prefetch_for_writing(flag);
    for (int i = 1; i < count; i++) {
        room += lengths[i - 1];
        lengths[i] = (block_length)flag_total(slots_flag_of(slots, slots->rank + i));
        copy_any_near(room, slots->leaves[i], lengths[i]);
    }
    memcpy(flag->data, lengths, sizeof lengths);
    slots->reserved_line |= FLAG_IS_PACKED;
}

static bool lead(struct coll_run *run)
{
    int own = run->slots->rank, count = row_length(run->slots, own);
    if (run->position.phase == PUBLISHING && !reserve_row(run, count))
        return false;
    run->position.phase = COLLECTING;
    if (!sources_read(run, count - 1, SOURCES_PER_BATCH, &own,
                      (struct source_reader){follower_at, locate_block, NULL, note_block}))
        return false;
    if (run->position.carried == count - 1)
        pack_row(run, count);
    slots_publish(run, run->call->send.first.bytes, AMONG_ALL);
    run->position.member = 0;
    return true;
}

/* Reading. */

struct rows {
    int first, count;
};

ALWAYS_INLINE int leader_at(const void *context, int turn)
{
    const struct rows *rows = context;
    int row = rows->first + turn;
    return (row < rows->count ? row : row - rows->count) * ROW_RANKS;
}

ALWAYS_INLINE const char *locate_row(struct coll_run *run, const void *rows, int turn,
                                     const struct flag_line *flag)
{
    const char *packed = flag_payload(flag, run->slots, leader_at(rows, turn));
    prefetch_payload(packed, ROW_RANKS * run->call->bytes);
    return packed;
}

ALWAYS_INLINE void read_row(struct coll_run *run, const void *rows, int turn,
                            const struct flag_line *flag, const char *from)
{
    if (unlikely(!(flag->note & FLAG_IS_PACKED))) {
        run->advance = flat_allgather;
        return;
    }
    block_length lengths[ROW_RANKS];
    memcpy(lengths, flag->data, sizeof lengths);
    const struct blocks receive = run->call->receive;
    struct joint_copy joint = {0};
    int leader = leader_at(rows, turn);
    for (int i = 0, count = row_length(run->slots, leader); i < count; from += lengths[i++]) {
        struct payload block = block_at(&receive, leader + i);
        if (likely(!block.type && block.bytes == lengths[i])) {
            struct joint_copy due = joint_copy_add(&joint, block.base, from, block.bytes);
            if (due.bytes)
                copy_any(due.to, due.from, due.bytes);
        } else {
            chunk_deliver(run, lengths[i], leader + i, from, lengths[i]);
        }
    }
    copy_any(joint.to, joint.from, joint.bytes);
}

/* The ranks of a row start at different rows. */
static bool read_rows(struct coll_run *run)
{
    int own = run->slots->rank, count = (run->slots->size + ROW_RANKS - 1) / ROW_RANKS;
    struct rows rows = {(own / ROW_RANKS + own % ROW_RANKS) % count, count};
    int per_batch = sources_per_shared_batch(run->slots, ROW_RANKS * run->call->bytes);
    return sources_read(run, count, per_batch, &rows,
                        (struct source_reader){leader_at, locate_row, NULL, read_row});
}

bool hierarchical_allgather(struct coll_run *run)
{
    const struct collective *call = run->call;
    struct slots *slots = run->slots;
    if (run->position.phase != READING) {
        int64_t chunk = slots->lockstep_chunk_bytes;
        bool leads = slots->rank % ROW_RANKS == 0 && call->send.first.bytes <= call->bytes &&
                     call->bytes <= chunk;
        if (!(leads ? lead(run) : chunks_publish(run, chunk, AMONG_ALL)))
            return false;
        chunks_copy_own_block(run, chunk, (struct rank_range){slots->rank, 1});
        run->position.phase = READING;
    }
    bool has_read = read_rows(run);
    if (unlikely(run->advance == flat_allgather)) {
        run->position.member = 0;
        return flat_allgather(run);
    }
    if (has_read)
        slots_finish(run, true);
    return has_read;
}
