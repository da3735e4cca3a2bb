#include "coll/slots.h"

#include "base/memory.h"
#include "base/settings.h"
#include "base/valgrind.h"
#include "shm/heap.h"
#include "shm/whereabouts.h"

#include <stdlib.h>

enum { CHECKPOINT_LEAST_RANKS = 17 };
/* Among fewer ranks, marking a region would be a noticeable part of a short call. */
enum { TRIMMED_LEAST_RANKS = 17 };

static atomic_int slots_held;

static void free_slots(struct job *job, struct slots_address address, int rank, int size)
{
    if (address.control)
        heap_free(job, address.control, sizeof(struct control_block));
    if (address.bulk_area)
        heap_free(job, address.bulk_area, bulk_area_bytes(rank, size));
}

/* A control block has many readers, so it lies with its writer unless the job asks for something
 * else. Only the pages that get used take memory. */
static struct slots_entry create_own_entry(const struct comm *comm)
{
    /* Jobs that have connected may crowd the machine together though neither does alone. */
    bool oversubscribed = wait_is_oversubscribed ||
                          (comm->group->spans_jobs && comm->size > own_job->header->usable_cpus);
    bool has_teams = comm->size > 2 && !oversubscribed;
    struct slots_entry entry = {.place = has_teams ? whereabouts_look() : own_peer->record->place,
                                .chunk_bytes = (uint32_t)settings.coll_piece,
                                .oversubscribed = oversubscribed};
    if (atomic_fetch_add_explicit(&slots_held, 1, memory_order_relaxed) <
        settings.coll_slots_limit) {
        int node = heap_node_between(own_peer, own_peer);
        entry.address.control =
            heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct control_block), node);
        entry.address.bulk_area =
            heap_allocate(own_job, HEAP_BUFFERS, bulk_area_bytes(comm->rank, comm->size), node);
    }
    return entry;
}

struct slots_setup *slots_begin_setup(struct comm *comm)
{
    int64_t bytes = sizeof(struct slots_entry);
    struct slots_setup *setup = memory_zeroed(1, sizeof *setup + comm->size * bytes);
    struct slots_entry *own = &setup->entries[comm->rank];
    *own = create_own_entry(comm);
    setup->allgather =
        (struct collective){.comm = comm,
                            .kind = COLL_ALLGATHER,
                            .bytes = bytes,
                            .send.first = payload_of_bytes(own, bytes),
                            .receive = {payload_of_bytes(setup->entries, bytes), .stride = bytes},
                            .in_place = true};
    return setup;
}

/* On oversubscribed cores a rank's place means little, and passing data on would cost context
 * switches. */
static void build_hierarchy(struct slots *slots, const struct slots_entry *entries)
{
    struct place *places =
        slots->oversubscribed ? NULL : memory_zeroed(slots->size, sizeof *places);
    for (int i = 0; places && i < slots->size; i++)
        places[i] = entries[i].place;
    hierarchy_build(&slots->hierarchy, places, slots->size, slots->rank);
    free(places);
}

static struct slots *create_slots(const struct comm *comm, const struct slots_entry *entries)
{
    struct slots *slots = memory_aligned(sizeof *slots);
    *slots = (struct slots){
        .step = 1,
        .controls = memory_zeroed(comm->size, sizeof *slots->controls),
        .leaves = memory_zeroed(max64(comm->size, MOST_SOURCES), sizeof *slots->leaves),
        .bulk_areas = memory_zeroed(comm->size, sizeof *slots->bulk_areas),
        .group = group_retain(comm->group),
        .rank = comm->rank,
        .size = comm->size,
        .room_per_member = slots_room_per_member(comm->size),
        .under_memcheck = under_memcheck(),
        .is_trimmed = comm->size >= TRIMMED_LEAST_RANKS,
        .has_checkpoints = comm->size >= CHECKPOINT_LEAST_RANKS};
    for (int i = 0; i < comm->size; i++) {
        slots->controls[i] = job_at(comm->group->members[i]->job, entries[i].address.control);
        slots->bulk_areas[i] = job_at(comm->group->members[i]->job, entries[i].address.bulk_area);
        slots->oversubscribed |= entries[i].oversubscribed != 0;
    }
    READ_MOSTLY static _Atomic uint64_t always = 1;
    slots->sleepers = slots->oversubscribed ? &always : &slots->controls[0]->has_sleepers.value;
    slots->own = slots->controls[comm->rank];
    slots->own->address = entries[comm->rank].address;
    int64_t step = slots_step_bytes(comm->size);
    slots->chunk_bytes = slots->oversubscribed ? step : min64(entries[0].chunk_bytes, step);
    slots->lockstep_chunk_bytes = min64(4 * slots->chunk_bytes, step);
    allocator_init(&slots->own_region, OWN_REGION * step, COMMON_REGION * step);
    allocator_init(&slots->common_region, COMMON_REGION * step + COMMON_SKEW,
                   BULK_END * step + COMMON_SKEW);
    build_hierarchy(slots, entries);
    if (slots->is_trimmed)
        slots_trim_add(slots);
    return slots;
}

struct slots *slots_finish_setup(struct slots_setup *setup, bool has_entries)
{
    const struct comm *comm = setup->allgather.comm;
    bool all_have_slots = has_entries;
    for (int i = 0; i < comm->size; i++)
        all_have_slots &= setup->entries[i].address.control && setup->entries[i].address.bulk_area;
    struct slots *slots = all_have_slots ? create_slots(comm, setup->entries) : NULL;
    if (!slots) {
        free_slots(own_job, setup->entries[comm->rank].address, comm->rank, comm->size);
        atomic_fetch_sub_explicit(&slots_held, 1, memory_order_relaxed);
    }
    free(setup);
    return slots;
}

void slots_leave(struct slots *slots)
{
    if (slots->is_trimmed)
        slots_trim_remove(slots);
    /* Pairs with the other members' departures, so that their last reads come before the frees. */
    int gone = atomic_fetch_add_explicit(&slots->controls[0]->departures, 1, memory_order_acq_rel);
    for (int i = 0; gone + 1 == slots->size && i < slots->size; i++)
        free_slots(slots->group->members[i]->job, slots->controls[i]->address, i, slots->size);
    atomic_fetch_sub_explicit(&slots_held, 1, memory_order_relaxed);
    irregular_plan_destroy(&slots->irregular);
    hierarchy_destroy(&slots->hierarchy);
    free(slots->doubling_plan);
    slicing_plan_destroy(slots->slicing_plan);
    free(slots->everyone);
    group_release(slots->group);
    free(slots->bulk_areas);
    free(slots->leaves);
    free(slots->controls);
    free(slots);
}

HOT bool flag_spin_on(struct coll_run *run, const struct flag_line *flag)
{
    uint64_t step = run->slots->step;
    while (spin_again(&run->spins))
        if (flag_is_of(flag, step))
            return true;
    return false;
}

/* Members with cores of their own say when they are about to sleep in a collective on these slots,
 * so that a rank which sleeps for another reason costs the others nothing. */
void slots_note_sleeper(const struct slots *slots)
{
    if (!slots_may_have_sleepers(slots))
        atomic_store_explicit(&slots->controls[0]->has_sleepers.value, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst); /* as in waiter_arm */
}

/* A sleeper arms its word before it looks at the mark. So one that finds the mark still set is seen
 * by whoever clears it. */
void slots_wake_all(const struct slots *slots)
{
    if (slots->oversubscribed || (slots_may_have_sleepers(slots) &&
                                  atomic_exchange_explicit(&slots->controls[0]->has_sleepers.value,
                                                           0, memory_order_seq_cst)))
        group_wake(slots->group);
}

/* If every flag woke every sleeper, a step on oversubscribed cores could cost a context switch for
 * each pair of members. So they count their flags, and the last one wakes the rest. A member
 * publishes again only after it has seen all flags of this step, so the count never reaches a
 * multiple too early.
 */
HOT void slots_wake(const struct coll_run *run, enum audience audience)
{
    const struct slots *slots = run->slots;
    _Atomic uint64_t *publications = &slots->controls[0]->publications.value;
    if (audience == TO_ROOT)
        peer_wake(slots->group->members[run->call->root]);
    else if (audience == TO_ANYONE || !slots->oversubscribed ||
             (atomic_fetch_add_explicit(publications, 1, memory_order_acq_rel) + 1) % slots->size ==
                 0)
        slots_wake_all(slots);
}

/* A control block's `waiting` word is one of these, or the waiting member's rank plus one. A waiter
 * asks again at every look, and the worst that a race can do is to leave it to wake up by itself.
 */
#define NOBODY_WAITS UINT64_C(0)
#define SEVERAL_WAIT UINT64_MAX

static void ask_for_wake_up(const struct slots *slots, int laggard)
{
    _Atomic uint64_t *waiting = &slots->controls[laggard]->waiting.value;
    uint64_t own = slots->rank + 1, seen = atomic_load_explicit(waiting, memory_order_relaxed);
    if (seen != own && seen != SEVERAL_WAIT)
        atomic_compare_exchange_strong_explicit(waiting, &seen,
                                                seen == NOBODY_WAITS ? own : SEVERAL_WAIT,
                                                memory_order_relaxed, memory_order_relaxed);
}

HOT void slots_wake_waiting(const struct slots *slots)
{
    _Atomic uint64_t *waiting = &slots->own->waiting.value;
    if (atomic_load_explicit(waiting, memory_order_relaxed) == NOBODY_WAITS)
        return;
    uint64_t who = atomic_exchange_explicit(waiting, NOBODY_WAITS, memory_order_acq_rel);
    if (who == SEVERAL_WAIT)
        slots_wake_all(slots);
    else
        peer_wake(slots->group->members[who - 1]);
}

static bool poll_members(struct coll_run *run, uint64_t step)
{
    struct slots *slots = run->slots;
    enum { POLLS_PER_BATCH = 32 };
    uint64_t least = UINT64_MAX;
    /* Starting with the laggard makes a fruitless look cost one line. */
    for (int i = 0, member = slots->laggard; i < slots->size; i++) {
        /* Pairs with the release in slots_finish. */
        uint64_t finished =
            atomic_load_explicit(&slots->controls[member]->finished.value, memory_order_acquire);
        if (finished < step) {
            run->awaited = slots->laggard = member;
            ask_for_wake_up(slots, member);
            return false;
        }
        /* Once the laggard has caught up, the others probably have. */
        for (int ahead = 1;
             i % POLLS_PER_BATCH == 0 && ahead <= min64(POLLS_PER_BATCH, slots->size - 1 - i);
             ahead++)
            prefetch(&slots->controls[(member + ahead) % slots->size]->finished);
        least = finished < least ? finished : least;
        member = member + 1 == slots->size ? 0 : member + 1;
    }
    slots->all_finished = least;
    return true;
}

/* A step in which all meet has no checkpoint, since it tells everyone the same. */
void slots_reach_checkpoint(const struct slots *slots)
{
    const struct ancestors *ancestors = &slots->hierarchy.ancestors;
    uint64_t counter = slots->step / CHECKPOINT_STEPS % CHECKPOINT_COUNTERS;
    for (const struct team *team = ancestors->teams; team < ancestors->teams + ancestors->height;
         team++)
        if (!team_count_in(team, &slots_meeting_of(slots, team)->checkpoints[counter]))
            return;
    /* Pairs with the acquire below. */
    atomic_store_explicit(&slots->controls[0]->checkpoint.value, slots->step, memory_order_release);
    slots_wake_all(slots);
}

/* It waits for a checkpoint only if this rank has passed that itself. */
bool slots_have_all_finished(struct coll_run *run, uint64_t step)
{
    struct slots *slots = run->slots;
    if (!slots->has_checkpoints || round_up(step + 1, CHECKPOINT_STEPS) >= slots->step)
        return poll_members(run, step);
    uint64_t reached =
        atomic_load_explicit(&slots->controls[0]->checkpoint.value, memory_order_acquire);
    if (reached > step)
        slots_note_all_reached(slots, reached);
    else
        run->awaited = MPI_ANY_SOURCE;
    return reached > step;
}

static uint32_t take(struct slots *slots, struct slots_allocator *allocator,
                     struct slots_allocation allocation)
{
    allocator_add(allocator,
                  (struct slots_allocation){slots->step, allocation.start, allocation.end});
    slots->reserved_line = allocation.start / CACHE_LINE;
    return allocation.start;
}

/* Returns the room's offset, or 0 if it must wait. */
ALWAYS_INLINE uint32_t reserve_in(struct coll_run *run, struct slots_allocator *allocator,
                                  int64_t bytes)
{
    struct slots *slots = run->slots;
    if (!slots_may_take_step(run))
        return 0;
    struct slots_allocation allocation =
        allocator_find(allocator, slots->step, slots->all_finished, bytes);
    if (allocation.step > slots->all_finished && !slots_have_all_finished(run, allocation.step))
        return 0;
    return take(slots, allocator, allocation);
}

HOT char *slots_reserve_bulk(struct coll_run *run, int64_t bytes)
{
    if (run->slots->is_trimmed)
        slots_trim_mark(run);
    uint32_t offset = reserve_in(run, &run->slots->own_region, bytes);
    return offset ? run->slots->bulk_areas[run->slots->rank] + offset : NULL;
}

static uint64_t finished_by(const struct slots *slots, const int *ranks, int count)
{
    uint64_t least = slots->step - 1;
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL) /* pairs with the release in slots_finish */
            least = min64((int64_t)least,
                          (int64_t)atomic_load_explicit(&slots->controls[ranks[i]]->finished.value,
                                                        memory_order_acquire));
    return least;
}

char *slots_reserve_bulk_for(struct coll_run *run, int64_t bytes, int readers)
{
    struct slots *slots = run->slots;
    const struct collective *call = run->call;
    allocator_free_for(&slots->own_region, readers,
                       readers == FOR_NEIGHBOURS
                           ? finished_by(slots, call->destinations, call->destination_count)
                           : finished_by(slots, &readers, 1));
    char *room = slots_reserve_bulk(run, bytes);
    if (room)
        slots->own_region.readers[slots->step % SLOTS_DEPTH] = readers;
    return room;
}

/* A new writer has just read the start of the region. For a long payload and few members, it is
 * worth a look to learn that those lines are free again. */
char *slots_reserve_common(struct coll_run *run, int64_t bytes)
{
    enum { LONG_BYTES = 4 * KIB };
    struct slots *slots = run->slots;
    bool takes_over = slots->common_writer != slots->rank && run->position.done == 0;
    if (takes_over && bytes >= LONG_BYTES && !slots->has_checkpoints &&
        slots->all_finished < slots->step - 1)
        poll_members(run, slots->step - 1);
    uint32_t offset = reserve_in(run, &slots->common_region, bytes);
    return offset ? slots->bulk_areas[0] + offset : NULL;
}

const char *slots_read_common(struct slots *slots, int writer, int64_t bytes)
{
    uint32_t start = flag_offset(slots_flag_of(slots, writer));
    allocator_add(&slots->common_region,
                  (struct slots_allocation){slots->step, start, start + allocation_length(bytes)});
    return slots->bulk_areas[0] + start;
}

/* Readers that share an L3 fetch lines for each other, so a detour through memory gains nothing.
 * In a scatter they cannot, and it pays once most of them are far. */
static bool readers_help_each_other(const struct coll_run *run)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    bool scatters = run->call->kind == COLL_SCATTER || run->call->kind == COLL_SCATTERV;
    return hierarchy->is_spread && (!scatters || hierarchy->domain_count == 2);
}

/* The member half-way round stands for all readers. */
void slots_fill_large(const struct coll_run *run, char *room, const void *from, int64_t bytes)
{
    const struct slots *slots = run->slots;
    int member = (slots->rank + slots->size / 2) % slots->size;
    enum distance distance =
        readers_help_each_other(run)
            ? DISTANCE_NEAR
            : distance_to(slots->group->members[member], &slots->controls[member]->finished, bytes);
    copy_with(copy_plan_fill_kernel(bytes, distance, &settings), room, from, bytes);
}

bool slots_reserve_again(struct coll_run *run)
{
    struct slots *slots = run->slots;
    struct slots_allocator *allocator = &slots->own_region;
    return slots_may_take_step(run) &&
           take(slots, allocator, *allocator_at(allocator, slots->step - 1));
}
