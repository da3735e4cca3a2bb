/* The hierarchical allgather, for short blocks among many ranks.
 *
 * In the flat algorithm each rank fetches a line or more from every other, however little that
 * holds. Here the first of each *row* of 8 ranks is its leader. It publishes the row's blocks
 * *packed*, with their lengths in its flag, and all ranks read only the leaders. 128 blocks of
 * 8 bytes then take 32 lines instead of 128, and those of 56 bytes 128 instead of 256.
 *
 *     flag of rank 8:  | lengths 56 56 0 24 ... |      its payload:  | of 8 | of 9 | of 11 | ...
 *
 * Nobody depends on the packing. As in the flat algorithm, each rank publishes one flag, which
 * leads to its own block, and a rank that finds a row unpacked goes over to that algorithm. This
 * happens if the leader has chosen it, or has met a block longer than it expected. In a nonblocking
 * call a leader publishes at once and packs later, so it also happens if the leader computes or its
 * row is late. tests/model/rows.pml checks that. */
#include "coll/algorithms.h"
#include "coll/chunks.h"
#include "coll/joint_copy.h"
#include "coll/sources.h"

/* A reader waits for a row to be packed about as long as the flat algorithm would take. */
enum { ROW_RANKS = 8, PATIENCE_NANOSECONDS = 3000 };

/* The data of a flag with FLAG_HAS_ROW. The leader writes it. */
struct row {
    uint16_t lengths[ROW_RANKS], bytes; /* of each block, and of all */
    atomic_bool is_packed;              /* publishes those, and the blocks after the leader's */
};

static_assert(sizeof(struct row) <= FLAG_INLINE_BYTES &&
                  ROW_RANKS * PACKED_MOST_BYTES <= UINT16_MAX,
              "a row's lengths fit");

static struct row *row_of(const struct flag_line *flag)
{
    return (struct row *)flag->data;
}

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

static void publish_row(struct coll_run *run)
{
    uint32_t *line = &run->slots->reserved_line;
    *line |= FLAG_HAS_ROW;
    slots_publish(run, run->call->send.first.bytes, AMONG_ALL);
    *line &= ~FLAG_HAS_ROW;
}

static void pack_row(const struct coll_run *run, struct row *row, int count)
{
    const struct slots *slots = run->slots;
    char *room = slots_reserved_room(slots);
    uint16_t bytes = (uint16_t)run->call->send.first.bytes, lengths[ROW_RANKS] = {bytes};
    prefetch_for_writing(row);
    for (int i = 1; i < count; i++) {
        lengths[i] = (uint16_t)flag_total(slots_flag_of(slots, slots->rank + i));
        copy_any_near(room + bytes, slots->leaves[i], lengths[i]);
        bytes += lengths[i];
    }
    memcpy(row->lengths, lengths, sizeof lengths);
    row->bytes = bytes;
}

static bool lead(struct coll_run *run)
{
    int own = run->slots->rank, count = row_length(run->slots, own);
    struct row *row = row_of(slots_flag_of(run->slots, own));
    if (run->position.phase == PUBLISHING) {
        if (!reserve_row(run, count))
            return false;
        if (!run_is_blocking(run)) {
            atomic_store_explicit(&row->is_packed, false, memory_order_relaxed);
            publish_row(run);
        }
        run->position.phase = COLLECTING;
    }
    if (!sources_read(run, count - 1, SOURCES_PER_BATCH, &own,
                      (struct source_reader){follower_at, locate_block, NULL, note_block}))
        return false;
    bool has_room = run->position.carried == count - 1;
    if (has_room)
        pack_row(run, row, count);
    /* Pairs with the acquire in is_packed_soon. */
    atomic_store_explicit(&row->is_packed, has_room, memory_order_release);
    if (run_is_blocking(run))
        publish_row(run);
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

static bool is_packed_soon(const struct flag_line *flag)
{
    if (!(flag->note & FLAG_HAS_ROW))
        return false;
    int polls = relaxes_in(PATIENCE_NANOSECONDS);
    while (!atomic_load_explicit(&row_of(flag)->is_packed, memory_order_acquire))
        if (!spin_again(&polls))
            return false;
    return true;
}

/* Gives NULL once the run has gone over to the flat algorithm. */
ALWAYS_INLINE const char *locate_row(struct coll_run *run, const void *rows, int turn,
                                     const struct flag_line *flag)
{
    if (unlikely(run->advance == flat_allgather || !is_packed_soon(flag))) {
        run->advance = flat_allgather;
        return NULL;
    }
    const char *packed = flag_payload(flag, run->slots, leader_at(rows, turn));
    prefetch_payload(packed, row_of(flag)->bytes);
    return packed;
}

ALWAYS_INLINE void read_row(struct coll_run *run, const void *rows, int turn,
                            const struct flag_line *flag, const char *from)
{
    if (unlikely(!from))
        return;
    uint16_t lengths[ROW_RANKS];
    memcpy(lengths, row_of(flag)->lengths, sizeof lengths);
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
    int per_batch = sources_per_shared_batch(ROW_RANKS * allgather_usual_bytes(run));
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
    if (!run_is_blocking(run) && !run->is_task)
        return false; /* a start does not wait for rows */
    bool has_read = read_rows(run);
    if (unlikely(run->advance == flat_allgather)) {
        run->position.member = 0;
        return flat_allgather(run);
    }
    if (has_read)
        slots_finish(run, true);
    return has_read;
}
