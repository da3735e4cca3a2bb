/* Whom an irregular call reads from, and which of its blocks go by message. */
#include "base/memory.h"
#include "coll/directory.h"
#include "coll/sources.h"
#include "copy/profile.h"

/* Longer blocks gain from a message's pipeline, if both ends have a core. In an exchange they also
 * gain from its returned buffers, the sooner the fewer partners a rank has to keep up with. */
enum { LONGEST_BLOCK = 32 * KIB, LONGEST_IF_OVERSUBSCRIBED = 128 * KIB, LONGEST_PER_PARTNER = 512 };

/* Where every rank stages a payload, and keeps the room for its next call. */
enum { MOST_STAGED_BY_EACH = MIB };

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
    const struct slots *slots = run->slots;
    if (collective_is_all_to_one(call) && is_worth_prefetching(run, call->send.first.bytes))
        return call->send.first.bytes;
    int64_t partners =
        is_among_neighbours(call) ? max64(1, slots->irregular.partners) : slots->size - 1;
    int64_t step = swaps_payloads(run) ? slots->room_per_member : slots_step_bytes(slots->size);
    int64_t staged = is_exchange(call) ? MOST_STAGED_BY_EACH : MOST_STAGED_BYTES;
    int64_t room = staged / slots->size, worthwhile = LONGEST_BLOCK;
    if (is_among_neighbours(call) || swaps_payloads(run))
        room = (step - directory_bytes(call, true)) / partners;
    else if (collective_is_all_to_one(call))
        room = step - CACHE_LINE;
    if (swaps_payloads(run))
        worthwhile = room;
    else if (slots->oversubscribed)
        worthwhile = LONGEST_IF_OVERSUBSCRIBED;
    else if (is_exchange(call))
        worthwhile = min64(worthwhile, partners * LONGEST_PER_PARTNER);
    return max64(ENTRY_DATA_BYTES, min64(room, worthwhile));
}

int64_t directory_payload_bytes(const struct collective *call, int64_t longest)
{
    int count = destination_count(call);
    int64_t used = 0;
    for (int i = 0; i < count; i++) {
        int64_t bytes = block_at(&call->send, i).bytes;
        if (bytes > ENTRY_DATA_BYTES && bytes <= longest &&
            destination_at(call, i) != MPI_PROC_NULL)
            used += bytes;
    }
    return directory_bytes(call, directory_bytes(call, false) + used > CACHE_LINE) + used;
}

/* Returns the length of the longest block that they may send. */
static int64_t list_ranks(struct irregular_sources *sources, const struct coll_run *run)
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
    int64_t longest = 0;
    for (int turn = 0; turn < turns; turn++) {
        int64_t bytes = block_at(&call->receive, order[turn]).bytes;
        if (bytes > 0)
            sources->list[count++] = (struct irregular_source){
                .rank = order[turn], .block = order[turn], .entry = entry};
        longest = max64(longest, bytes);
    }
    sources->count = count;
    return longest;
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
    plan->is_mutual = true;
    for (int i = 0; i < call->destination_count; i++) {
        int rank = destination_at(call, i);
        plan->partners += rank != MPI_PROC_NULL;
        plan->is_mutual &= rank == MPI_PROC_NULL || edges_from[rank] > 0;
    }
    free(edges_from);
}

static int64_t longest_from_neighbours(const struct collective *call)
{
    int64_t longest = call->receive.first.bytes;
    for (int i = 0; call->receive.list && i < call->source_count; i++)
        longest = max64(longest, call->receive.list[i].bytes);
    return longest;
}

void irregular_plan_make(const struct coll_run *run, struct irregular_plan *plan)
{
    const struct collective *call = run->call;
    if (is_among_neighbours(call) && unlikely(!plan->neighbours.list)) {
        list_neighbours(plan, call);
        survey_neighbours(plan, call);
    }
    plan->longest_expected =
        is_among_neighbours(call) ? longest_from_neighbours(call) : list_ranks(&plan->ranks, run);
    plan->longest = longest_block(run);
    plan->payload_bytes = directory_payload_bytes(call, plan->longest);
    plan->is_kept = run->tag & TAG_PERSISTENT;
}
