#include "coll/slots.h"

#include "base/memory.h"
#include "base/settings.h"
#include "base/valgrind.h"
#include "shm/heap.h"

#include <stdlib.h>

enum { CHECKPOINT_LEAST_RANKS = 17 };

static atomic_int boards_held;

static void free_board(struct job *job, struct board_address address, int rank, int size)
{
    if (address.board)
        heap_free(job, address.board, sizeof(struct board));
    if (address.bulk_area)
        heap_free(job, address.bulk_area, bulk_area_bytes(rank, size));
}

/* A board has many readers, so it lies with its writer unless the job asks for something else. Only
 * the pages that get used take memory. */
static struct offer make_offer(const struct comm *comm)
{
    /* Jobs that have connected may crowd the machine together though neither does alone. */
    bool crowded = wait_is_oversubscribed ||
                   (comm->group->spans_jobs && comm->size > own_job->header->usable_cpus);
    struct offer offer = {.place = own_peer->record->place,
                          .piece_bytes = (uint32_t)settings.coll_piece,
                          .crowded = crowded};
    if (atomic_fetch_add_explicit(&boards_held, 1, memory_order_relaxed) <
        settings.coll_slots_limit) {
        int node = heap_node_between(own_peer, own_peer);
        offer.address.board =
            heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct board), node);
        offer.address.bulk_area =
            heap_allocate(own_job, HEAP_BUFFERS, bulk_area_bytes(comm->rank, comm->size), node);
    }
    return offer;
}

struct slots_setup *slots_begin_setup(struct comm *comm)
{
    int64_t bytes = sizeof(struct offer);
    struct slots_setup *setup = memory_zeroed(1, sizeof *setup + comm->size * bytes);
    struct offer *own = &setup->offers[comm->rank];
    *own = make_offer(comm);
    setup->allgather =
        (struct collective){.comm = comm,
                            .kind = COLL_ALLGATHER,
                            .bytes = bytes,
                            .send.first = payload_of_bytes(own, bytes),
                            .receive = {payload_of_bytes(setup->offers, bytes), .stride = bytes},
                            .in_place = true};
    return setup;
}

/* On crowded cores a rank's place means little, and passing data on would cost context switches. */
static void build_hierarchy(struct slots *slots, const struct offer *offers)
{
    struct place *places = slots->crowded ? NULL : memory_zeroed(slots->size, sizeof *places);
    for (int i = 0; places && i < slots->size; i++)
        places[i] = offers[i].place;
    hierarchy_build(&slots->hierarchy, places, slots->size, slots->rank);
    free(places);
}

static struct slots *create_slots(const struct comm *comm, const struct offer *offers)
{
    struct slots *slots = memory_aligned(sizeof *slots);
    *slots = (struct slots){.step = 1,
                            .boards = memory_zeroed(comm->size, sizeof *slots->boards),
                            .leaves = memory_zeroed(comm->size, sizeof *slots->leaves),
                            .bulk_areas = memory_zeroed(comm->size, sizeof *slots->bulk_areas),
                            .group = group_retain(comm->group),
                            .rank = comm->rank,
                            .size = comm->size,
                            .room_per_member = board_room_per_member(comm->size),
                            .under_memcheck = under_memcheck(),
                            .has_checkpoints = comm->size >= CHECKPOINT_LEAST_RANKS};
    for (int i = 0; i < comm->size; i++) {
        slots->boards[i] = job_at(comm->group->members[i]->job, offers[i].address.board);
        slots->bulk_areas[i] = job_at(comm->group->members[i]->job, offers[i].address.bulk_area);
        slots->crowded |= offers[i].crowded != 0;
    }
    static const _Atomic uint32_t always = 1;
    slots->sleepers =
        slots->crowded || comm->group->spans_jobs ? &always : &own_job->header->sleepers;
    slots->own = slots->boards[comm->rank];
    slots->own->address = offers[comm->rank].address;
    int64_t step = board_step_bytes(comm->size);
    slots->piece_bytes = slots->crowded ? step : min64(offers[0].piece_bytes, step);
    slots->lockstep_piece_bytes = min64(4 * slots->piece_bytes, step);
    leases_init(&slots->own_leases, OWN_STRETCH * step, COMMON_STRETCH * step);
    leases_init(&slots->common_leases, COMMON_STRETCH * step + COMMON_SKEW,
                BULK_END * step + COMMON_SKEW);
    build_hierarchy(slots, offers);
    return slots;
}

struct slots *slots_finish_setup(struct slots_setup *setup, bool has_offers)
{
    const struct comm *comm = setup->allgather.comm;
    bool all_offered = has_offers;
    for (int i = 0; i < comm->size; i++)
        all_offered &= setup->offers[i].address.board && setup->offers[i].address.bulk_area;
    struct slots *slots = all_offered ? create_slots(comm, setup->offers) : NULL;
    if (!slots) {
        free_board(own_job, setup->offers[comm->rank].address, comm->rank, comm->size);
        atomic_fetch_sub_explicit(&boards_held, 1, memory_order_relaxed);
    }
    free(setup);
    return slots;
}

void slots_leave(struct slots *slots)
{
    /* Pairs with the other members' departures, so that their last reads come before the frees. */
    int gone = atomic_fetch_add_explicit(&slots->boards[0]->departures, 1, memory_order_acq_rel);
    for (int i = 0; gone + 1 == slots->size && i < slots->size; i++)
        free_board(slots->group->members[i]->job, slots->boards[i]->address, i, slots->size);
    atomic_fetch_sub_explicit(&boards_held, 1, memory_order_relaxed);
    hierarchy_destroy(&slots->hierarchy);
    group_release(slots->group);
    free(slots->bulk_areas);
    free(slots->leaves);
    free(slots->boards);
    free(slots);
}

bool post_glance_at(struct run *run, const struct post *post)
{
    uint64_t step = run->slots->step;
    while (spin_again(&run->glances))
        if (post_is_of(post, step))
            return true;
    return false;
}

/* If every post woke every sleeper, a step on crowded cores could cost a context switch for each
 * pair of members. So they count their posts, and the last one wakes the rest. A member posts again
 * only after it has seen all posts of this step, so the count never reaches a multiple too early.
 */
void slots_wake(const struct run *run, enum audience audience)
{
    const struct slots *slots = run->slots;
    _Atomic uint64_t *postings = &slots->boards[0]->postings.value;
    if (audience == TO_ROOT)
        peer_wake(slots->group->members[run->call->root]);
    else if (audience == TO_ANYONE || !slots->crowded ||
             (atomic_fetch_add_explicit(postings, 1, memory_order_acq_rel) + 1) % slots->size == 0)
        group_wake(slots->group);
}

/* A board's `waiting` word is one of these, or the waiting member's rank plus one. A waiter asks
 * again at every look, and the worst that a race can do is to leave it to wake up by itself. */
#define NOBODY_WAITS UINT64_C(0)
#define SEVERAL_WAIT UINT64_MAX

static void ask_for_wake_up(const struct slots *slots, int laggard)
{
    _Atomic uint64_t *waiting = &slots->boards[laggard]->waiting.value;
    uint64_t own = slots->rank + 1, seen = atomic_load_explicit(waiting, memory_order_relaxed);
    if (seen != own && seen != SEVERAL_WAIT)
        atomic_compare_exchange_strong_explicit(waiting, &seen,
                                                seen == NOBODY_WAITS ? own : SEVERAL_WAIT,
                                                memory_order_relaxed, memory_order_relaxed);
}

void slots_wake_waiting(const struct slots *slots)
{
    _Atomic uint64_t *waiting = &slots->own->waiting.value;
    if (atomic_load_explicit(waiting, memory_order_relaxed) == NOBODY_WAITS)
        return;
    uint64_t who = atomic_exchange_explicit(waiting, NOBODY_WAITS, memory_order_acq_rel);
    if (who == SEVERAL_WAIT)
        group_wake(slots->group);
    else
        peer_wake(slots->group->members[who - 1]);
}

static bool look_at_boards(struct run *run, uint64_t step)
{
    struct slots *slots = run->slots;
    uint64_t least = UINT64_MAX;
    /* Starting with the laggard makes a fruitless look cost one line. */
    for (int i = 0, member = slots->laggard; i < slots->size; i++) {
        /* Pairs with the release in slots_finish. */
        uint64_t finished =
            atomic_load_explicit(&slots->boards[member]->finished.value, memory_order_acquire);
        if (finished < step) {
            run->awaited = slots->laggard = member;
            ask_for_wake_up(slots, member);
            return false;
        }
        least = finished < least ? finished : least;
        member = member + 1 == slots->size ? 0 : member + 1;
    }
    slots->all_finished = least;
    return true;
}

/* A step in which all meet has no checkpoint, since it tells everyone the same. */
void slots_reach_checkpoint(const struct slots *slots)
{
    const struct ladder *ladder = &slots->hierarchy.ladder;
    uint64_t counter = slots->step / CHECKPOINT_STEPS % CHECKPOINT_COUNTERS;
    for (const struct team *team = ladder->teams; team < ladder->teams + ladder->height; team++)
        if (!team_count_in(team, &slots_meeting_of(slots, team)->checkpoints[counter]))
            return;
    /* Pairs with the acquire below. */
    atomic_store_explicit(&slots->boards[0]->checkpoint.value, slots->step, memory_order_release);
    group_wake(slots->group);
}

/* It waits for a checkpoint only if this rank has passed that itself. */
bool slots_have_all_finished(struct run *run, uint64_t step)
{
    struct slots *slots = run->slots;
    if (!slots->has_checkpoints || round_up(step + 1, CHECKPOINT_STEPS) >= slots->step)
        return look_at_boards(run, step);
    uint64_t reached =
        atomic_load_explicit(&slots->boards[0]->checkpoint.value, memory_order_acquire);
    if (reached > step)
        slots_note_all_reached(slots, reached);
    else
        run->awaited = MPI_ANY_SOURCE;
    return reached > step;
}

static uint32_t take(struct slots *slots, struct leases *leases, struct lease lease)
{
    leases_add(leases, (struct lease){slots->step, lease.start, lease.end});
    slots->claimed_line = lease.start / CACHE_LINE;
    return lease.start;
}

/* Returns the room's offset, or 0 if it must wait. */
ALWAYS_INLINE uint32_t claim_in(struct run *run, struct leases *leases, int64_t bytes)
{
    struct slots *slots = run->slots;
    if (!slots_may_take_step(run))
        return 0;
    struct lease lease = leases_find(leases, slots->step, slots->all_finished, bytes);
    if (lease.step > slots->all_finished && !slots_have_all_finished(run, lease.step))
        return 0;
    return take(slots, leases, lease);
}

char *slots_claim_bulk(struct run *run, int64_t bytes)
{
    uint32_t offset = claim_in(run, &run->slots->own_leases, bytes);
    return offset ? run->slots->bulk_areas[run->slots->rank] + offset : NULL;
}

/* A new writer has just read the start of the stretch. For a long payload and few members, it is
 * worth a look to learn that those lines are free again. */
char *slots_claim_common(struct run *run, int64_t bytes)
{
    enum { LONG_BYTES = 4 * KIB };
    struct slots *slots = run->slots;
    bool takes_over = slots->common_writer != slots->rank && run->position.done == 0;
    if (takes_over && bytes >= LONG_BYTES && !slots->has_checkpoints &&
        slots->all_finished < slots->step - 1)
        look_at_boards(run, slots->step - 1);
    uint32_t offset = claim_in(run, &slots->common_leases, bytes);
    return offset ? slots->bulk_areas[0] + offset : NULL;
}

const char *slots_read_common(struct slots *slots, int writer, int64_t bytes)
{
    uint32_t start = post_offset(slots_post_of(slots, writer));
    leases_add(&slots->common_leases,
               (struct lease){slots->step, start, start + lease_length(bytes)});
    return slots->bulk_areas[0] + start;
}

/* The member half-way round stands for all readers. */
void slots_fill_large(struct slots *slots, char *room, const void *from, int64_t bytes)
{
    int member = (slots->rank + slots->size / 2) % slots->size;
    enum distance distance =
        distance_to(slots->group->members[member], &slots->boards[member]->finished, bytes);
    copy_with(copy_plan_fill_kernel(bytes, distance, &settings), room, from, bytes);
}

bool slots_claim_again(struct run *run)
{
    struct slots *slots = run->slots;
    struct leases *leases = &slots->own_leases;
    return slots_may_take_step(run) && take(slots, leases, *leases_at(leases, slots->step - 1));
}
