/* The flat algorithm for calls in which a rank knows only the sizes of its own blocks.
 *
 * It takes one step whatever the sizes, so the ranks have nothing to agree on. Each sender
 * publishes a *directory*, with an entry for each destination, and each receiver reads the entries
 * of only those sources that it expects data from. The entry tells how the block travels:
 *
 *     | to 0: 8 bytes, in the entry | to 1: 900 bytes, at 64 | to 2: by message | ... | 900 bytes |
 *
 * A payload that is too large for a step lies in a block from the heap. Its sender waits until all
 * have finished the step, and frees it.
 *
 * A call between two ranks, or an alltoallv among a few, is a swap (see swap.h). Between two, the
 * whole payload may lie in a pair buffer. In alltoallv.c, each entry and its block have one. */
#include "coll/algorithms.h"
#include "coll/directory.h"
#include "coll/joint_copy.h"
#include "coll/sources.h"
#include "coll/swap.h"
#include "shm/heap.h"

static_assert(MOST_PREFETCHED_BYTES / CACHE_LINE < 1 << LINE_BITS, "a short payload's lines fit");

static int64_t total_of(const struct irregular_plan *plan)
{
    bool is_short = plan->payload_bytes > CACHE_LINE &&
                    plan->payload_bytes <= MOST_PREFETCHED_BYTES &&
                    directory_bytes(plan, false) <= CACHE_LINE;
    int64_t lines = is_short ? (plan->payload_bytes + CACHE_LINE - 1) / CACHE_LINE : 0;
    return TOTAL_OF_DIRECTORY |
           ((int64_t)plan->destination_count << LINE_BITS | lines) << PLACE_BITS | plan->place;
}

/* Of a short payload for a few ranks, which is worth fetching whole rather than its entry first;
 * otherwise 0. */
static int short_lines_of(const struct flag_line *flag)
{
    return (int)(flag_total(flag) >> PLACE_BITS & ((1 << LINE_BITS) - 1));
}

static int entry_count_of(const struct flag_line *flag)
{
    return (int)(uint32_t)(flag_total(flag) >> (PLACE_BITS + LINE_BITS));
}

/* Sending. */

static bool swaps_in_place(const struct collective *call)
{
    return call->in_place && call->kind == COLL_ALLTOALLV;
}

/* In place, long blocks are swapped pair by pair at the end. A short one comes here only if there
 * was no room to stage it, which its destination cannot know. */
static void send_by_message(struct coll_run *run, int rank, struct payload block)
{
    if (swaps_in_place(run->call)) {
        if (block.bytes > run->slots->irregular.longest)
            return;
        struct payload copy = payload_of_bytes(schedule_scratch(run, block.bytes), block.bytes);
        if (copy.base)
            payload_copy(&copy, &block);
        block = copy;
    }
    schedule_send(run, run->comm, rank, block);
}

/* Ranks start with different partners, but a repeated neighbour gets its blocks in order. */
NOINLINE static void send_long_blocks(struct coll_run *run, int64_t longest)
{
    const struct collective *call = run->call;
    const struct irregular_plan *plan = &run->slots->irregular;
    int count = plan->destination_count, first = is_among_neighbours(call) ? 0 : run->slots->rank;
    for (int turn = 0; turn < count; turn++) {
        int index = (first + turn) % count, rank = plan->destinations[index];
        struct payload block = block_at(&call->send, index);
        if (block.bytes > longest && rank != MPI_PROC_NULL)
            send_by_message(run, rank, block);
    }
}

static void copy_jointly(const struct coll_run *run, struct joint_copy joint)
{
    /* Where all write at once, going through memory would only use up its bandwidth. */
    if (collective_is_one_to_all(run->call))
        slots_fill(run, joint.to, joint.from, joint.bytes);
    else
        copy_any_near(joint.to, joint.from, joint.bytes);
}

ALWAYS_INLINE void add_block(const struct coll_run *run, struct joint_copy *joint, char *room,
                             struct payload block)
{
    if (unlikely(block.type)) {
        payload_read(&block, 0, room, block.bytes);
        return;
    }
    struct joint_copy due = joint_copy_add(joint, room, block.base, block.bytes);
    if (due.bytes)
        copy_jointly(run, due);
}

static void fill(struct coll_run *run, char *payload, int64_t longest)
{
    const struct irregular_plan *plan = &run->slots->irregular;
    const struct blocks send = run->call->send;
    const int *destinations = plan->destinations;
    char *room = payload + directory_bytes(plan, plan->payload_bytes > CACHE_LINE);
    struct joint_copy joint = {0};
    struct directory_entry *entry = (struct directory_entry *)payload;
    for (int i = 0, count = plan->destination_count; i < count; i++, entry++) {
        struct payload block = block_at(&send, i);
        int rank = entry->rank = destinations[i];
        if (unlikely(rank == MPI_PROC_NULL || block.bytes > longest)) {
            entry->bytes = rank == MPI_PROC_NULL ? 0 : BY_MESSAGE;
            continue;
        }
        entry->bytes = (int32_t)block.bytes;
        if (block.bytes > ENTRY_DATA_BYTES) {
            add_block(run, &joint, room, block);
            entry->offset = room - (char *)entry;
            room += block.bytes;
        } else if (block.bytes > 0) {
            payload_read(&block, 0, entry->data, block.bytes);
        }
    }
    copy_jointly(run, joint);
    if (unlikely(blocks_longest(&run->call->send) > longest))
        send_long_blocks(run, longest);
}

/* Without room in the heap, all but the directory goes by message. */
NOINLINE static bool stage(struct coll_run *run, struct irregular_plan *plan)
{
    char *data = slots_reserve_small(run);
    if (!data)
        return false;
    int node = heap_node_between(own_peer, own_peer);
    int64_t longest = plan->longest;
    plan->staging =
        heap_allocate(own_job, HEAP_BUFFERS, heap_coarse_size(plan->payload_bytes), node);
    if (unlikely(!plan->staging)) {
        longest = ENTRY_DATA_BYTES;
        plan->payload_bytes = directory_payload_bytes(plan, run->call, longest);
        plan->is_kept = false;
        plan->staging = heap_require(
            heap_allocate(own_job, HEAP_BUFFERS, heap_coarse_size(plan->payload_bytes), node));
    }
    fill(run, job_at(own_job, plan->staging), longest);
    memcpy(data, &plan->staging, sizeof plan->staging);
    return true;
}

static char *reserve(struct coll_run *run, int64_t bytes, int place)
{
    const struct collective *call = run->call;
    const struct slots *slots = run->slots;
    if (place == IN_PAIR_BUFFER)
        return slots_reserve_small(run) ? swap_buffer(slots, slots->rank, 1 - slots->rank) : NULL;
    if (is_among_neighbours(call) && !slots->irregular.is_mutual)
        return slots_reserve_for(run, bytes, FOR_NEIGHBOURS);
    return slots_reserve_for(run, bytes, collective_is_all_to_one(call) ? call->root : FOR_ALL);
}

static bool is_awaited_by(const struct coll_run *run, int index)
{
    return run->slots->irregular.destinations[index] != MPI_PROC_NULL &&
           (is_among_neighbours(run->call) || block_at(&run->call->send, index).bytes > 0);
}

/* Waking everyone is the quicker way to wake many, but most may have nothing to wait for here. */
static void wake_destinations(const struct coll_run *run, int count)
{
    int awaiting = 0;
    for (int i = 0; i < count; i++)
        awaiting += is_awaited_by(run, i);
    if (awaiting > run->slots->size / 2) {
        slots_wake_all(run->slots);
        return;
    }
    for (int i = 0; i < count; i++)
        if (is_awaited_by(run, i))
            peer_wake(run->slots->group->members[run->slots->irregular.destinations[i]]);
}

/* A regular gather or scatter comes here by its size, on which the ranks may disagree. */
static bool is_swap(const struct coll_run *run)
{
    enum collective_kind kind = run->call->kind;
    if (run->slots->size == 2)
        return kind != COLL_GATHER && kind != COLL_SCATTER;
    return kind == COLL_ALLTOALLV && swap_suits(run->slots);
}

static int place_for(const struct coll_run *run, const struct irregular_plan *plan)
{
    const struct slots *slots = run->slots;
    if (slots->size == 2 && plan->payload_bytes > FLAG_INLINE_BYTES &&
        plan->payload_bytes <= slots->room_per_member && is_swap(run) && swap_is_free(slots))
        return IN_PAIR_BUFFER;
    return plan->payload_bytes > slots_step_bytes(slots->size) ? IN_HEAP : IN_SLOTS;
}

static bool publish(struct coll_run *run, struct irregular_plan *plan)
{
    struct slots *slots = run->slots;
    int count = plan->destination_count, place = plan->place = place_for(run, plan);
    if (count == 0) /* even so, it must not run too far ahead */
        return (!is_among_neighbours(run->call) && plan->ranks.count > 0) ||
               slots_may_take_step(run);
    if (place == IN_HEAP) {
        if (!stage(run, plan))
            return false;
    } else {
        char *room = reserve(run, plan->payload_bytes, place);
        if (!room)
            return false;
        fill(run, room, plan->longest);
    }
    flag_publish(slots_write_note(slots, total_of(plan)), slots->step);
    if (unlikely(slots_have_sleepers(slots)))
        wake_destinations(run, count);
    run->moved = true;
    return true;
}

/* Receiving. */

static struct irregular_sources *sources_of(const struct coll_run *run)
{
    struct irregular_plan *plan = &run->slots->irregular;
    return is_among_neighbours(run->call) ? &plan->neighbours : &plan->ranks;
}

/* A block that will probably come by message gets its receive before its entry is there, to be
 * cancelled if the entry says otherwise. So no other message may match that, as one for a repeated
 * edge or for a persistent call's next start would. */
NOINLINE static void post_receives(struct coll_run *run, int64_t longest)
{
    if (run->tag & TAG_PERSISTENT || swaps_in_place(run->call))
        return;
    const struct irregular_sources *sources = sources_of(run);
    for (struct irregular_source *source = sources->list; source < sources->list + sources->count;
         source++) {
        struct payload block = block_at(&run->call->receive, source->block);
        if (block.bytes > longest && !source->is_repeated) {
            schedule_receive(run, run->comm, source->rank, block);
            source->posted = run->schedule.count;
        }
    }
}

static NOINLINE const struct directory_entry *
directory_elsewhere(const struct coll_run *run, int rank, const struct flag_line *flag)
{
    const struct slots *slots = run->slots;
    if (place_of(flag) == IN_PAIR_BUFFER) {
        const char *payload = swap_received(slots, rank);
        prefetch_payload(payload, blocks_longest(&run->call->receive) + CACHE_LINE);
        return (const struct directory_entry *)payload;
    }
    shared_address staging;
    memcpy(&staging, flag->data, sizeof staging);
    return job_at(slots->group->members[rank]->job, staging);
}

ALWAYS_INLINE const struct directory_entry *directory_of(const struct coll_run *run, int rank,
                                                         const struct flag_line *flag)
{
    return likely(place_of(flag) == IN_SLOTS)
               ? (const struct directory_entry *)flag_payload(flag, run->slots, rank)
               : directory_elsewhere(run, rank, flag);
}

/* Gives the source's entries for this rank to its blocks, in order. */
COLD static void find_entries(const struct slots *slots, struct irregular_source *source,
                              const struct directory_entry *directory, int entry_count)
{
    const struct irregular_sources *all = &slots->irregular.neighbours;
    int rank = source->rank, entry = 0;
    for (; source < all->list + all->count; source++) {
        if (source->rank != rank)
            continue;
        while (entry < entry_count && directory[entry].rank != slots->rank)
            entry++;
        source->entry = entry++;
    }
}

static COLD const char *missing_entry(struct coll_run *run, int error, int source)
{
    static const struct directory_entry missing;
    run_fail(run, error, source);
    return (const char *)&missing;
}

static COLD const char *locate_new_entry(struct coll_run *run, struct irregular_source *source,
                                         const struct directory_entry *directory, int entry_count)
{
    if (source->entry == NOT_FOUND)
        find_entries(run->slots, source, directory, entry_count);
    if (source->entry < entry_count)
        return (const char *)&directory[source->entry];
    return missing_entry(run, MPI_ERR_TOPOLOGY, source->rank);
}

/* What the loops over sources need, where no store can change it. */
struct reading {
    struct irregular_source *sources;
    struct blocks receive;
};

ALWAYS_INLINE int rank_at(const void *context, int turn)
{
    return ((const struct reading *)context)->sources[turn].rank;
}

ALWAYS_INLINE const char *locate_entry(struct coll_run *run, const void *context, int turn,
                                       const struct flag_line *flag)
{
    struct irregular_source *source = ((const struct reading *)context)->sources + turn;
    if (unlikely(place_of(flag) >= IN_PAIR_BUFFERS))
        return place_of(flag) == IN_PAIR_BUFFERS
                   ? swap_received(run->slots, source->rank)
                   : missing_entry(run, MPI_ERR_TRUNCATE, source->rank);
    const struct directory_entry *directory = directory_of(run, source->rank, flag);
    int entry_count = entry_count_of(flag);
    for (int64_t line = 0, lines = short_lines_of(flag); line < lines; line++)
        prefetch((const char *)directory + line * CACHE_LINE);
    if (unlikely((unsigned)source->entry >= (unsigned)entry_count)) /* or it is NOT_FOUND */
        return locate_new_entry(run, source, directory, entry_count);
    prefetch(&directory[source->entry]);
    return (const char *)&directory[source->entry];
}

ALWAYS_INLINE void prefetch_block(const char *found)
{
    const struct directory_entry *entry = (const struct directory_entry *)found;
    if (entry->bytes > ENTRY_DATA_BYTES)
        prefetch_payload(found + entry->offset, entry->bytes);
}

static const char *data_of(const struct directory_entry *entry)
{
    return entry->bytes > ENTRY_DATA_BYTES ? (const char *)entry + entry->offset : entry->data;
}

static NOINLINE void read_any_block(struct coll_run *run, struct irregular_source *source,
                                    const struct directory_entry *entry)
{
    struct payload block = block_at(&run->call->receive, source->block);
    int64_t bytes = entry->bytes;
    if (unlikely(source->posted)) {
        int action = source->posted - 1;
        source->posted = 0;
        if (bytes == BY_MESSAGE)
            return;
        schedule_cancel(run, action);
    }
    if (unlikely(bytes > block.bytes)) {
        run_fail(run, MPI_ERR_TRUNCATE, source->rank);
        bytes = block.bytes;
    }
    if (likely(bytes > 0))
        payload_write(&block, 0, data_of(entry), bytes);
    else if (bytes == BY_MESSAGE &&
             !(swaps_in_place(run->call) && block.bytes > run->slots->irregular.longest))
        schedule_receive(run, run->comm, source->rank, block);
}

ALWAYS_INLINE void read_block(struct coll_run *run, const void *context, int turn,
                              const struct flag_line *flag, const char *found)
{
    (void)flag;
    const struct reading *reading = context;
    struct irregular_source *source = reading->sources + turn;
    const struct directory_entry *entry = (const struct directory_entry *)found;
    struct payload block = block_at(&reading->receive, source->block);
    if (likely(entry->bytes == block.bytes && !block.type && !source->posted))
        copy_alike(block.base, data_of(entry), block.bytes);
    else
        read_any_block(run, source, entry);
}

HOT static bool read_blocks(struct coll_run *run, const struct irregular_plan *plan)
{
    const struct irregular_sources *sources = sources_of(run);
    const struct blocks *receive = &run->call->receive;
    struct reading reading = {
        sources->list, {.first = receive->first, .stride = receive->stride, .list = receive->list}};
    if (plan->place == IN_PAIR_BUFFER && sources->count > 0)
        swap_spin_on_other(run, blocks_longest(receive) + (int64_t)sizeof(struct directory_entry));
    return sources_read(run, sources->count, SOURCES_PER_BATCH, &reading,
                        (struct source_reader){rank_at, locate_entry, prefetch_block, read_block});
}

/* For prefetching only: once the root has finished, the source may write over its entry. */
static struct payload gathered_block(const struct coll_run *run, int source,
                                     const struct flag_line *flag)
{
    if (place_of(flag) > IN_HEAP)
        return (struct payload){0};
    const struct directory_entry *entry = directory_of(run, source, flag);
    int32_t bytes =
        atomic_load_explicit((const _Atomic int32_t *)&entry->bytes, memory_order_relaxed);
    if (bytes <= ENTRY_DATA_BYTES || bytes > MOST_STAGED_BYTES)
        return (struct payload){0};
    return payload_of_bytes((const char *)entry + entry->offset, bytes);
}

HOT static void copy_to_self(struct coll_run *run, int block, int sent_block)
{
    struct payload to = block_at(&run->call->receive, block),
                   from = block_at(&run->call->send, sent_block);
    if (!payload_copy(&to, &from))
        run_fail(run, MPI_ERR_TRUNCATE, run->comm->rank);
}

static void copy_own_blocks(struct coll_run *run, const struct irregular_plan *plan)
{
    const struct collective *call = run->call;
    int own = run->comm->rank;
    if (!is_among_neighbours(call)) {
        if (!call->in_place && rank_range_includes(collective_sources(call), own) &&
            rank_range_includes(collective_destinations(call), own))
            copy_to_self(run, own, own);
        return;
    }
    for (int i = 0; i < plan->own.count; i++)
        if (likely(plan->own.list[i].entry < call->destination_count))
            copy_to_self(run, plan->own.list[i].block, plan->own.list[i].entry);
        else
            run_fail(run, MPI_ERR_TOPOLOGY, own);
}

/* Messages go on while the rank waits for flags. In place they must wait for the whole plan. */
static void begin_messages(struct coll_run *run)
{
    if (unlikely(run->schedule.begun < run->schedule.count) && !swaps_in_place(run->call))
        schedule_begin(run);
}

/* A rank that has published this step has read the ones before. So mutual neighbours use two rooms
 * in turn, whatever the rest of the ranks are doing. */
static void finish_step(struct coll_run *run, struct irregular_plan *plan)
{
    struct slots *slots = run->slots;
    bool saw_all = is_among_neighbours(run->call) ? slots->size == 2 && plan->neighbours.count > 0
                                                  : plan->ranks.count == slots->size - 1;
    if (saw_all)
        slots_note_all_reached(slots, slots->step);
    if (is_among_neighbours(run->call) && plan->is_mutual) {
        allocator_free(&slots->own_region, plan->neighbours_step);
        plan->neighbours_step = slots->step;
    }
    if (is_swap(run))
        swap_finish_irregular(run, saw_all);
    else
        slots_finish(run, false);
}

static bool release_staging(struct coll_run *run, struct irregular_plan *plan)
{
    if (!slots_have_all_finished(run, run->slots->step - 1))
        return false;
    heap_free(own_job, plan->staging, heap_coarse_size(plan->payload_bytes));
    plan->staging = 0;
    return true;
}

HOT bool flat_irregular(struct coll_run *run)
{
    struct irregular_plan *plan = &run->slots->irregular;
    int *phase = &run->position.phase;
    if (*phase == PUBLISHING) {
        if (!plan->is_kept)
            irregular_plan_make(run, plan);
        run->schedule = (struct schedule){0};
        if (!publish(run, plan))
            return false;
        if (unlikely(blocks_longest(&run->call->receive) > plan->longest))
            post_receives(run, plan->longest);
        begin_messages(run);
        copy_own_blocks(run, plan);
        if (collective_is_all_to_one(run->call) && run->comm->rank != run->call->root)
            sources_prefetch_for_root(run, plan->payload_bytes, gathered_block);
        *phase = READING;
    }
    if (*phase == READING) {
        bool has_all = read_blocks(run, plan);
        begin_messages(run);
        if (!has_all)
            return false;
        finish_step(run, plan);
        if (swaps_in_place(run->call))
            direct_plan_swaps(run, plan->longest);
        *phase = RELEASING;
    }
    bool has_messages_left =
        unlikely(run->schedule.actions || run->schedule.scratch) && !schedule_advance(run);
    return (likely(!plan->staging) || release_staging(run, plan)) && !has_messages_left;
}

bool irregular_take_over(struct coll_run *run)
{
    struct irregular_plan *plan = &run->slots->irregular;
    if (!plan->is_kept)
        irregular_plan_make(run, plan);
    plan->place = IN_PAIR_BUFFERS;
    run->schedule = (struct schedule){0};
    run->position.member = 0;
    run->advance = flat_irregular;
    return flat_irregular(run);
}
