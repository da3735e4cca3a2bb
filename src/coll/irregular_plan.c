/* Whom an irregular call reads from, and which of its blocks go by message. */
#include "base/memory.h"
#include "coll/directory.h"
#include "coll/sources.h"
#include "copy/cma.h"
#include "copy/profile.h"

/* Longer blocks gain from a message's pipeline, if both ends have a core. In an exchange they also
 * gain from its returned buffers: in an alltoallv, the sooner the fewer partners a rank has to keep
 * up with. Within one domain, where a line is quickly taken back, that gain comes late. */
enum {
    LONGEST_BLOCK = 32 * KIB,
    LONGEST_IF_OVERSUBSCRIBED = 128 * KIB,
    LONGEST_PER_PARTNER = 512,
    LONGEST_TO_NEIGHBOUR = 3 * KIB,
    LONGEST_IN_ONE_DOMAIN = 8 * KIB
};

/* A busy root copies this much of a gather in the time that it takes to arrange a copy by CMA. That
 * takes longer among many domains. */
enum { LONGEST_TO_BUSY_ROOT = 7 * KIB, LONGEST_TO_FAR_BUSY_ROOT = 12 * KIB };

/* Where every rank stages a payload, and keeps the room for its next call; and where a root copies
 * alone what the receivers of messages would help to copy. */
enum { MOST_STAGED_BY_EACH = MIB, MOST_STAGED_BY_ROOT = 2 * MIB };

/* Blocks on slots are prefetched for the root, and end up in its L3, where the program wants them.
 * That holds while they all fit in half of it. */
static bool is_worth_prefetching(const struct coll_run *run, int64_t bytes)
{
    return bytes > LONGEST_BLOCK && bytes <= MOST_STAGED_BYTES && run->slots->hierarchy.is_spread &&
           bytes * run->slots->size <= copy_profile()->l3_bytes / 2;
}

/* A root copies at half the speed once its blocks no longer fit in its L2. */
static int64_t longest_from_busy_root(const struct coll_run *run)
{
    int64_t fitting = copy_profile()->l2_bytes / 16 * 15 / run->slots->size;
    return max64(BUSY_ROOT_LEAST_BYTES, min64(fitting, BUSY_ROOT_SHORT_BYTES));
}

/* 0 if no block would go by CMA. A root in a scatter asks about one rank for all. */
static int64_t longest_beside_busy_root(const struct coll_run *run)
{
    const struct collective *call = run->call;
    bool gathers = collective_is_all_to_one(call), is_root = call->comm->rank == call->root;
    const struct blocks *blocks = gathers == is_root ? &call->receive : &call->send;
    int64_t longest = !gathers ? longest_from_busy_root(run)
                      : run->slots->hierarchy.domain_count > FEW_DOMAINS ? LONGEST_TO_FAR_BUSY_ROOT
                                                                         : LONGEST_TO_BUSY_ROOT;
    return blocks_longest(blocks) > longest && !block_at(blocks, 0).type &&
                   cma_works(call->comm->peers[is_root ? !call->root : call->root])
               ? longest
               : 0;
}

/* In an alltoallv it is the same on all ranks. Neighbours stay within a step, since staging would
 * make them wait for ranks that are not their neighbours. */
static int64_t longest_block(const struct coll_run *run)
{
    const struct collective *call = run->call;
    const struct slots *slots = run->slots;
    if (collective_has_busy_root(call)) {
        int64_t longest = longest_beside_busy_root(run);
        if (longest)
            return longest;
    }
    if (collective_is_all_to_one(call) && is_worth_prefetching(run, call->send.first.bytes))
        return call->send.first.bytes;
    int64_t partners =
        is_among_neighbours(call) ? max64(1, slots->irregular.partners) : slots->size - 1;
    int64_t step = is_exchange_of_two(run) ? slots->room_per_member : slots_step_bytes(slots->size);
    int64_t staged = is_exchange(call) ? MOST_STAGED_BY_EACH : MOST_STAGED_BY_ROOT;
    int64_t room = staged / slots->size, worthwhile = LONGEST_BLOCK;
    if (is_among_neighbours(call) || is_exchange_of_two(run))
        room = (step - directory_bytes(&slots->irregular, true)) / partners;
    else if (collective_is_all_to_one(call))
        room = step - CACHE_LINE;
    if (is_exchange_of_two(run))
        worthwhile = room;
    else if (slots->oversubscribed)
        worthwhile = LONGEST_IF_OVERSUBSCRIBED;
    else if (is_exchange(call))
        worthwhile = is_among_neighbours(call) ? LONGEST_TO_NEIGHBOUR
                                               : min64(worthwhile, partners * LONGEST_PER_PARTNER);
    if (slots->hierarchy.domain_count == 1)
        worthwhile = max64(worthwhile, LONGEST_IN_ONE_DOMAIN);
    return max64(ENTRY_DATA_BYTES, min64(room, worthwhile));
}

static int64_t bytes_after_directory(const struct irregular_plan *plan,
                                     const struct collective *call, int64_t longest)
{
    const struct blocks *send = &call->send;
    if (blocks_longest(send) <= ENTRY_DATA_BYTES)
        return 0;
    if (send->list && send->longest <= longest && !is_among_neighbours(call))
        return send->total - send->list[call->comm->rank].bytes;
    int64_t used = 0;
    for (int i = 0; i < plan->destination_count; i++) {
        int64_t bytes = block_at(send, i).bytes;
        if (bytes > ENTRY_DATA_BYTES && bytes <= longest && plan->destinations[i] != MPI_PROC_NULL)
            used += bytes;
    }
    return used;
}

HOT int64_t directory_payload_bytes(const struct irregular_plan *plan,
                                    const struct collective *call, int64_t longest)
{
    int64_t used = bytes_after_directory(plan, call, longest);
    return directory_bytes(plan, directory_bytes(plan, false) + used > CACHE_LINE) + used;
}

/* A rank's blocks for itself are copied directly. With NULL for `ranks` they are all in order. */
static int *without_own(const int *ranks, int count, int own)
{
    int *others = memory_zeroed(count + 1, sizeof *others);
    for (int i = 0; i < count; i++) {
        int rank = ranks ? ranks[i] : i;
        others[i] = rank == own ? MPI_PROC_NULL : rank;
    }
    return others;
}

static void list_destinations(struct irregular_plan *plan, const struct collective *call)
{
    int own = call->comm->rank;
    if (is_among_neighbours(call)) {
        plan->destinations = plan->other_neighbours;
        plan->destination_count = call->destination_count;
        return;
    }
    if (unlikely(!plan->other_ranks))
        plan->other_ranks = without_own(NULL, call->comm->size, own);
    bool is_gather = collective_is_all_to_one(call);
    plan->destinations = plan->other_ranks + (is_gather ? call->root : 0);
    plan->destination_count = is_gather ? own != call->root : collective_destinations(call).count;
}

static void list_ranks(struct irregular_plan *plan, const struct coll_run *run)
{
    const struct collective *call = run->call;
    struct irregular_sources *sources = &plan->ranks;
    int size = call->comm->size, entry = collective_is_all_to_one(call) ? 0 : call->comm->rank;
    bool is_root = call->comm->rank == call->root, has_one_source = collective_is_one_to_all(call);
    bool hears_from_all = !has_one_source && (is_root || !collective_is_all_to_one(call));
    const int *order = has_one_source ? &call->root : sources_order(run);
    bool is_full = hears_from_all && blocks_are_dense(&call->receive, call->comm->rank);
    if (is_full && order == plan->full_order && entry == sources->list->entry)
        return;
    if (unlikely(!sources->list))
        sources->list = memory_zeroed(size, sizeof *sources->list);
    int turns = hears_from_all ? size - 1 : has_one_source && !is_root, count = 0;
    for (int turn = 0; turn < turns; turn++)
        if (block_at(&call->receive, order[turn]).bytes > 0)
            sources->list[count++] = (struct irregular_source){
                .rank = order[turn], .block = order[turn], .entry = entry};
    sources->count = count;
    plan->full_order = is_full ? order : NULL;
}

/* A rank that is a neighbour several times gets its blocks in order. On a grid, what was sent
 * towards the lower neighbour arrives from the upper one. In a graph the entry is looked up later.
 */
static void list_neighbours(struct irregular_plan *plan, const struct collective *call)
{
    int own = call->comm->rank, own_entry = 0;
    plan->neighbours.list = memory_zeroed(call->source_count + 1, sizeof *plan->neighbours.list);
    plan->own.list = memory_zeroed(call->source_count + 1, sizeof *plan->own.list);
    for (int i = 0; i < call->source_count; i++) {
        int block = call->is_cartesian ? i ^ 1 : i, rank = call->sources[block];
        if (rank == own) {
            while (own_entry < call->destination_count && call->destinations[own_entry] != own)
                own_entry++;
            plan->own.list[plan->own.count++] =
                (struct irregular_source){.block = block, .entry = own_entry++};
        } else if (rank != MPI_PROC_NULL) {
            plan->neighbours.list[plan->neighbours.count++] = (struct irregular_source){
                .rank = rank, .block = block, .entry = call->is_cartesian ? i : NOT_FOUND};
        }
    }
}

static void survey_neighbours(struct irregular_plan *plan, const struct collective *call)
{
    int *edges_from = memory_zeroed(call->comm->size, sizeof *edges_from);
    struct irregular_source *sources = plan->neighbours.list;
    for (int i = 0; i < plan->neighbours.count; i++)
        edges_from[sources[i].rank]++;
    for (int i = 0; i < plan->neighbours.count; i++)
        sources[i].is_repeated = edges_from[sources[i].rank] > 1;
    plan->other_neighbours =
        without_own(call->destinations, call->destination_count, call->comm->rank);
    plan->is_mutual = true;
    for (int i = 0; i < call->destination_count; i++) {
        int rank = plan->other_neighbours[i];
        plan->partners += rank != MPI_PROC_NULL;
        plan->is_mutual &= rank == MPI_PROC_NULL || edges_from[rank] > 0;
    }
    free(edges_from);
}

HOT void irregular_plan_make(const struct coll_run *run, struct irregular_plan *plan)
{
    const struct collective *call = run->call;
    if (is_among_neighbours(call) && unlikely(!plan->neighbours.list)) {
        list_neighbours(plan, call);
        survey_neighbours(plan, call);
    }
    if (!is_among_neighbours(call))
        list_ranks(plan, run);
    list_destinations(plan, call);
    plan->longest = longest_block(run);
    plan->payload_bytes = directory_payload_bytes(plan, call, plan->longest);
    plan->is_kept = run->tag & TAG_PERSISTENT;
}
