/* The flat algorithm for calls in which a rank knows only the sizes of its own blocks.
 *
 * It takes one step whatever the sizes, so the ranks have nothing to agree on. Each sender
 * publishes a *directory*, with an entry for each destination, and each receiver reads the entries
 * of only those sources that it expects data from. The entry tells how the block travels:
 *
 *     | to 0: 8 bytes, in the entry | to 1: 900 bytes, at 64 | to 2: by message | ... | 900 bytes |
 *
 * A payload that is too large for a step lies in a block from the heap. Its sender waits until all
 * have finished the step, and frees it. */
#include "base/memory.h"
#include "coll/algorithms.h"
#include "coll/sources.h"
#include "copy/profile.h"
#include "shm/heap.h"

enum phase { PUBLISHING, READING, RELEASING };

/* Longer blocks gain from a message's pipeline, if both ends have a core. In an exchange they also
 * gain from its returned buffers, the sooner the fewer partners a rank has to keep up with. */
enum { LONGEST_BLOCK = 32 * KIB, LONGEST_IF_OVERSUBSCRIBED = 128 * KIB, LONGEST_PER_PARTNER = 512 };
enum { MOST_STAGED_BYTES = 4 * MIB };
enum { ENTRY_DATA_BYTES = 8, BY_MESSAGE = -1, NOT_FOUND = -1 };

struct directory_entry {
    int32_t rank;
    int32_t bytes; /* or BY_MESSAGE */
    union {
        char data[ENTRY_DATA_BYTES];
        int64_t offset; /* from this entry */
    };
};

/* A flag's total is the number of entries times two, plus this if its data is a shared_address. */
enum { IS_STAGED = 1 };

static bool is_among_neighbours(const struct collective *call)
{
    return call->kind == COLL_NEIGHBOURS;
}

static int destination_count(const struct collective *call)
{
    if (is_among_neighbours(call))
        return call->destination_count;
    if (collective_is_all_to_one(call))
        return call->comm->rank != call->root;
    return collective_destinations(call).count;
}

/* MPI_PROC_NULL where nothing is to go. A rank's block for itself is copied directly, unless it is
 * its own neighbour. */
ALWAYS_INLINE int destination_at(const struct collective *call, int index)
{
    if (is_among_neighbours(call))
        return call->destinations[index];
    if (collective_is_all_to_one(call))
        return call->root;
    return index == call->comm->rank ? MPI_PROC_NULL : index;
}

/* Blocks on slots are prefetched for the root, which pays while they all fit in half its L3. */
static bool is_worth_prefetching(const struct coll_run *run, int64_t bytes)
{
    return bytes > LONGEST_BLOCK && bytes <= MOST_STAGED_BYTES && run->slots->hierarchy.is_spread &&
           bytes * run->slots->size <= copy_profile()->l3_bytes / 2;
}

/* In an alltoallv it is the same on all ranks. Neighbours stay within a step, since staging would
 * make them wait for ranks that are not their neighbours. */
static int64_t longest_block(const struct coll_run *run)
{
    const struct collective *call = run->call;
    int size = run->slots->size;
    int64_t partners = is_among_neighbours(call) ? max64(1, call->destination_count) : size - 1;
    int64_t room = MOST_STAGED_BYTES / size, worthwhile = LONGEST_BLOCK;
    if (collective_is_all_to_one(call) && is_worth_prefetching(run, call->send.first.bytes))
        return call->send.first.bytes;
    if (is_among_neighbours(call))
        room = slots_step_bytes(size) / partners - 2 * CACHE_LINE;
    else if (collective_is_all_to_one(call))
        room = slots_step_bytes(size) - CACHE_LINE;
    if (run->slots->oversubscribed)
        worthwhile = LONGEST_IF_OVERSUBSCRIBED;
    else if (is_among_neighbours(call) || call->kind == COLL_ALLTOALLV)
        worthwhile = min64(worthwhile, partners * LONGEST_PER_PARTNER);
    return max64(ENTRY_DATA_BYTES, min64(room, worthwhile));
}

/* Where a block goes in a payload that has `used` bytes so far. A scatter leaves no gaps, so that
 * its root can copy many blocks at once. */
static int64_t place_after(const struct collective *call, int64_t used, int64_t bytes)
{
    return bytes < CACHE_LINE || collective_is_one_to_all(call)
               ? used
               : (int64_t)round_up(used, CACHE_LINE);
}

static int64_t payload_bytes(const struct collective *call, int64_t longest)
{
    int count = destination_count(call);
    int64_t used = count * (int64_t)sizeof(struct directory_entry);
    for (int i = 0; i < count; i++) {
        int64_t bytes = block_at(&call->send, i).bytes;
        if (bytes > ENTRY_DATA_BYTES && bytes <= longest &&
            destination_at(call, i) != MPI_PROC_NULL)
            used = place_after(call, used, bytes) + bytes;
    }
    return used;
}

/* Planning. */

static void list_ranks(struct irregular_sources *sources, const struct coll_run *run)
{
    const struct collective *call = run->call;
    int size = call->comm->size, entry = collective_is_all_to_one(call) ? 0 : call->comm->rank;
    bool is_root = call->comm->rank == call->root, has_one_source = collective_is_one_to_all(call);
    const int *order = has_one_source ? &call->root : sources_order(run);
    int turns = has_one_source                               ? !is_root
                : is_root || !collective_is_all_to_one(call) ? size - 1
                                                             : 0,
        count = 0;
    if (unlikely(!sources->list))
        sources->list = memory_zeroed(size, sizeof *sources->list);
    for (int turn = 0; turn < turns; turn++)
        if (block_at(&call->receive, order[turn]).bytes > 0)
            sources->list[count++] = (struct irregular_source){order[turn], order[turn], entry};
    sources->count = count;
}

/* A rank that is a neighbour several times gets its blocks in order. On a grid, what was sent
 * towards the lower neighbour arrives from the upper one. In a graph the entry is looked up later.
 */
static void list_neighbours(struct irregular_sources *sources, const struct collective *call)
{
    sources->list = memory_zeroed(call->source_count + 1, sizeof *sources->list);
    for (int i = 0; i < call->source_count; i++) {
        int block = call->is_cartesian ? i ^ 1 : i;
        if (call->sources[block] != MPI_PROC_NULL)
            sources->list[sources->count++] = (struct irregular_source){
                call->sources[block], block, call->is_cartesian ? i : NOT_FOUND};
    }
}

static bool are_neighbours_mutual(const struct collective *call)
{
    bool *is_source = memory_zeroed(call->comm->size, sizeof *is_source), are_mutual = true;
    for (int i = 0; i < call->source_count; i++)
        if (call->sources[i] != MPI_PROC_NULL)
            is_source[call->sources[i]] = true;
    for (int i = 0; i < call->destination_count; i++)
        are_mutual &= call->destinations[i] == MPI_PROC_NULL || is_source[call->destinations[i]];
    free(is_source);
    return are_mutual;
}

static void make_plan(struct coll_run *run, struct irregular_plan *plan)
{
    const struct collective *call = run->call;
    if (!is_among_neighbours(call)) {
        list_ranks(&plan->ranks, run);
    } else if (unlikely(!plan->neighbours.list)) {
        list_neighbours(&plan->neighbours, call);
        plan->is_mutual = are_neighbours_mutual(call);
    }
    plan->longest = longest_block(run);
    plan->payload_bytes = payload_bytes(call, plan->longest);
    plan->is_kept = run->tag & TAG_PERSISTENT;
}

/* Sending. */

static bool swaps_in_place(const struct collective *call)
{
    return call->in_place && call->kind == COLL_ALLTOALLV;
}

/* In place, long blocks are swapped pair by pair at the end. A short one comes here only if there
 * was no room to stage it, which its destination cannot know. */
NOINLINE static void send_by_message(struct coll_run *run, int rank, struct payload block)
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

/* Blocks that follow each other both in the buffer and in the payload, for one copy. */
struct joint_copy {
    char *to;
    const char *from;
    int64_t bytes;
};

static void join_or_copy(const struct coll_run *run, struct joint_copy *joint,
                         struct joint_copy next)
{
    if (joint->bytes && next.to == joint->to + joint->bytes &&
        next.from == joint->from + joint->bytes) {
        joint->bytes += next.bytes;
        return;
    }
    if (joint->bytes)
        slots_fill(run, joint->to, joint->from, joint->bytes);
    *joint = next;
}

static void fill(struct coll_run *run, char *payload, int64_t longest)
{
    const struct collective *call = run->call;
    int count = destination_count(call);
    int64_t used = count * (int64_t)sizeof(struct directory_entry);
    /* Where all write at once, going through memory would only use up its bandwidth. */
    bool may_stream = collective_is_one_to_all(call);
    struct joint_copy joint = {0};
    for (int i = 0; i < count; i++) {
        struct directory_entry *entry = (struct directory_entry *)payload + i;
        struct payload block = block_at(&call->send, i);
        int rank = entry->rank = destination_at(call, i);
        int64_t bytes = rank == MPI_PROC_NULL ? 0 : block.bytes;
        entry->bytes = bytes <= longest ? (int32_t)bytes : BY_MESSAGE;
        if (bytes == 0)
            continue;
        if (bytes <= ENTRY_DATA_BYTES) {
            payload_read(&block, 0, entry->data, bytes);
        } else if (bytes <= longest) {
            char *room = payload + place_after(call, used, bytes);
            if (may_stream && !block.type)
                join_or_copy(run, &joint, (struct joint_copy){room, block.base, bytes});
            else
                payload_read(&block, 0, room, bytes);
            entry->offset = room - (char *)entry;
            used = room + bytes - payload;
        } else {
            send_by_message(run, rank, block);
        }
    }
    join_or_copy(run, &joint, (struct joint_copy){0});
}

/* Few size classes, so that calls of varying sizes use the same block. */
static size_t staging_bytes(const struct irregular_plan *plan)
{
    return (size_t)1 << ceil_log2(plan->payload_bytes);
}

/* Without room in the heap, all but the directory goes by message. */
NOINLINE static bool stage(struct coll_run *run, struct irregular_plan *plan)
{
    char *data = slots_reserve_small(run);
    if (!data)
        return false;
    int node = heap_node_between(own_peer, own_peer);
    int64_t longest = plan->longest;
    plan->staging = heap_allocate(own_job, HEAP_BUFFERS, staging_bytes(plan), node);
    if (unlikely(!plan->staging)) {
        longest = ENTRY_DATA_BYTES;
        plan->payload_bytes = payload_bytes(run->call, longest);
        plan->is_kept = false;
        plan->staging =
            heap_require(heap_allocate(own_job, HEAP_BUFFERS, staging_bytes(plan), node));
    }
    fill(run, job_at(own_job, plan->staging), longest);
    memcpy(data, &plan->staging, sizeof plan->staging);
    return true;
}

static char *reserve(struct coll_run *run, int64_t bytes)
{
    const struct collective *call = run->call;
    if (is_among_neighbours(call) && !run->slots->irregular.is_mutual)
        return slots_reserve_for(run, bytes, FOR_NEIGHBOURS);
    return slots_reserve_for(run, bytes, collective_is_all_to_one(call) ? call->root : FOR_ALL);
}

static bool is_awaited_by(const struct collective *call, int index)
{
    return destination_at(call, index) != MPI_PROC_NULL &&
           (is_among_neighbours(call) || block_at(&call->send, index).bytes > 0);
}

/* Waking everyone is the quicker way to wake many, but most may have nothing to wait for here. */
static void wake_destinations(const struct coll_run *run, int count)
{
    int awaiting = 0;
    for (int i = 0; i < count; i++)
        awaiting += is_awaited_by(run->call, i);
    if (awaiting > run->slots->size / 2) {
        slots_wake_all(run->slots);
        return;
    }
    for (int i = 0; i < count; i++)
        if (is_awaited_by(run->call, i))
            peer_wake(run->slots->group->members[destination_at(run->call, i)]);
}

static bool publish(struct coll_run *run, struct irregular_plan *plan)
{
    struct slots *slots = run->slots;
    int count = destination_count(run->call);
    if (count == 0) /* even a rank that waits for nobody must not run too far ahead */
        return (!is_among_neighbours(run->call) && plan->ranks.count > 0) ||
               slots_may_take_step(run);
    if (plan->payload_bytes > slots_step_bytes(slots->size)) {
        if (!stage(run, plan))
            return false;
    } else {
        char *room = reserve(run, plan->payload_bytes);
        if (!room)
            return false;
        fill(run, room, plan->longest);
    }
    flag_publish(slots_write_note(slots, 2 * (int64_t)count + (plan->staging ? IS_STAGED : 0)),
                 slots->step);
    if (unlikely(slots_may_have_sleepers(slots)))
        wake_destinations(run, count);
    run->moved = true;
    return true;
}

/* Receiving. */

static const struct directory_entry *directory_of(const struct slots *slots, int rank,
                                                  const struct flag_line *flag)
{
    if (likely(!(flag_total(flag) & IS_STAGED)))
        return (const struct directory_entry *)flag_payload(flag, slots, rank);
    shared_address staging;
    memcpy(&staging, flag->data, sizeof staging);
    return job_at(slots->group->members[rank]->job, staging);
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

ALWAYS_INLINE int rank_at(const void *sources, int turn)
{
    return ((const struct irregular_source *)sources)[turn].rank;
}

ALWAYS_INLINE const char *locate_entry(struct coll_run *run, const void *sources, int turn,
                                       const struct flag_line *flag)
{
    static const struct directory_entry missing;
    struct irregular_source *source = (struct irregular_source *)sources + turn;
    const struct directory_entry *directory = directory_of(run->slots, source->rank, flag);
    int entry_count = (int)(flag_total(flag) / 2);
    if (unlikely(source->entry == NOT_FOUND))
        find_entries(run->slots, source, directory, entry_count);
    if (unlikely(source->entry >= entry_count)) {
        run_fail(run, MPI_ERR_TOPOLOGY, source->rank);
        return (const char *)&missing;
    }
    __builtin_prefetch(&directory[source->entry]);
    return (const char *)&directory[source->entry];
}

ALWAYS_INLINE void prefetch_block(const char *found)
{
    const struct directory_entry *entry = (const struct directory_entry *)found;
    if (entry->bytes > ENTRY_DATA_BYTES)
        prefetch_payload(found + entry->offset, entry->bytes);
}

ALWAYS_INLINE void read_block(struct coll_run *run, const void *sources, int turn,
                              const struct flag_line *flag, const char *found)
{
    (void)flag;
    const struct irregular_source *source = (const struct irregular_source *)sources + turn;
    const struct directory_entry *entry = (const struct directory_entry *)found;
    struct payload block = block_at(&run->call->receive, source->block);
    int64_t bytes = entry->bytes;
    if (unlikely(bytes > block.bytes)) {
        run_fail(run, MPI_ERR_TRUNCATE, source->rank);
        bytes = block.bytes;
    }
    if (likely(bytes > 0))
        payload_write(&block, 0,
                      entry->bytes > ENTRY_DATA_BYTES ? found + entry->offset : entry->data, bytes);
    else if (bytes == BY_MESSAGE &&
             !(swaps_in_place(run->call) && block.bytes > run->slots->irregular.longest))
        schedule_receive(run, run->comm, source->rank, block);
}

/* A rank that has published this step has read the ones before. So mutual neighbours use two rooms
 * in turn, whatever the rest of the ranks are doing. */
static void note_sources_read(struct coll_run *run, struct irregular_plan *plan)
{
    struct slots *slots = run->slots;
    if (!is_among_neighbours(run->call)) {
        if (plan->ranks.count == slots->size - 1)
            slots_note_all_reached(slots, slots->step);
    } else if (plan->is_mutual) {
        allocator_free(&slots->own_region, plan->neighbours_step);
        plan->neighbours_step = slots->step;
    }
}

static bool read_blocks(struct coll_run *run, struct irregular_plan *plan)
{
    const struct irregular_sources *sources =
        is_among_neighbours(run->call) ? &plan->neighbours : &plan->ranks;
    bool has_all =
        sources_read(run, sources->count, sources->list,
                     (struct source_reader){rank_at, locate_entry, prefetch_block, read_block});
    if (has_all)
        note_sources_read(run, plan);
    return has_all;
}

/* For prefetching only: once the root has finished, the source may write over its entry. */
static struct payload gathered_block(const struct coll_run *run, int source,
                                     const struct flag_line *flag)
{
    const struct directory_entry *entry = directory_of(run->slots, source, flag);
    int32_t bytes =
        atomic_load_explicit((const _Atomic int32_t *)&entry->bytes, memory_order_relaxed);
    if (bytes <= ENTRY_DATA_BYTES || bytes > MOST_STAGED_BYTES)
        return (struct payload){0};
    return payload_of_bytes((const char *)entry + entry->offset, bytes);
}

static void copy_own_block(struct coll_run *run)
{
    const struct collective *call = run->call;
    int own = run->comm->rank;
    if (call->in_place || is_among_neighbours(call) ||
        !rank_range_includes(collective_sources(call), own) ||
        !rank_range_includes(collective_destinations(call), own))
        return;
    struct payload to = block_at(&call->receive, own), from = block_at(&call->send, own);
    if (!payload_copy(&to, &from))
        run_fail(run, MPI_ERR_TRUNCATE, own);
}

/* Messages go on while the rank waits for flags. In place they must wait for the whole plan. */
static void begin_messages(struct coll_run *run)
{
    if (unlikely(run->schedule.begun < run->schedule.count) && !swaps_in_place(run->call))
        schedule_begin(run);
}

static bool release_staging(struct coll_run *run, struct irregular_plan *plan)
{
    if (!slots_have_all_finished(run, run->slots->step - 1))
        return false;
    heap_free(own_job, plan->staging, staging_bytes(plan));
    plan->staging = 0;
    return true;
}

bool flat_irregular(struct coll_run *run)
{
    struct irregular_plan *plan = &run->slots->irregular;
    int *phase = &run->position.phase;
    if (*phase == PUBLISHING) {
        if (!plan->is_kept)
            make_plan(run, plan);
        run->schedule = (struct schedule){0};
        if (!publish(run, plan))
            return false;
        begin_messages(run);
        copy_own_block(run);
        if (collective_is_all_to_one(run->call) && run->comm->rank != run->call->root)
            sources_prefetch_for_root(run, plan->payload_bytes, gathered_block);
        *phase = READING;
    }
    if (*phase == READING) {
        bool has_all = read_blocks(run, plan);
        begin_messages(run);
        if (!has_all)
            return false;
        slots_finish(run, false);
        if (swaps_in_place(run->call))
            direct_plan_swaps(run, plan->longest);
        *phase = RELEASING;
    }
    bool has_messages_left =
        unlikely(run->schedule.actions || run->schedule.scratch) && !schedule_advance(run);
    return (likely(!plan->staging) || release_staging(run, plan)) && !has_messages_left;
}
