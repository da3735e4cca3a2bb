/* A barrier or a tiny allreduce between two members, who *meet* on one line.
 *
 * With a flag each, a step waits for a line to be taken from its reader, and then for it to come
 * back. Here the second to arrive learns all that it needs from the one transfer that brings it the
 * line, and often begins the next step before the first has fetched it again.
 *
 * The two swap their places for values after each meeting, as in swap.h. */
#include "base/valgrind.h"
#include "coll/algorithms.h"
#include "coll/slots.h"

enum phase { ARRIVING, AWAITING_OTHER };

static struct pair_line *line_of(const struct slots *slots)
{
    return &slots->controls[0]->pair_line;
}

static struct pair_value *value_of(const struct slots *slots, int member)
{
    return &line_of(slots)->values[(member + slots->pair_meetings) % 2];
}

static void arrive(struct coll_run *run)
{
    struct slots *slots = run->slots;
    struct pair_value *own = value_of(slots, slots->rank);
    own->bytes = run->call->bytes;
    if (run->call->bytes > 0)
        copy_small(own->data, run->reduction.input, run->call->bytes);
    /* Pairs with the acquire in has_arrived. After a mere store, that load would ask for the line a
     * second time. */
    atomic_exchange_explicit(&line_of(slots)->arrivals[slots->rank], slots->step,
                             memory_order_acq_rel);
    if (unlikely(slots_may_have_sleepers(slots)))
        slots_wake(run, TO_ANYONE);
    run->moved = true;
    run->position.phase = AWAITING_OTHER;
}

/* It may have gone on to a later meeting. */
static bool has_arrived(const struct slots *slots, int member)
{
    return atomic_load_explicit(&line_of(slots)->arrivals[member], memory_order_acquire) >=
           slots->step;
}

static void combine(struct coll_run *run, struct pair_value theirs)
{
    const struct reduction *reduction = &run->reduction;
    _Alignas(CACHE_LINE) char values[2][CACHE_LINE]; /* aligned for a user's operation */
    int rank = run->slots->rank;
    if (unlikely(run->slots->under_memcheck))
        memcheck_mark_initialised(theirs.data, sizeof theirs.data);
    copy_small(values[rank], reduction->input, theirs.bytes);
    memcpy(values[1 - rank], theirs.data, PAIR_BYTES);
    reduction_combine(reduction, reduction->output, values[0], values[1], run->call->count);
}

/* The other member has a different idea of the call. Publishing too lets both find that out. */
COLD static bool meet_on_flags(struct coll_run *run)
{
    run->position = (struct position){0};
    run->advance = run->call->kind == COLL_BARRIER ? flat_barrier : flat_small_allreduce;
    return run->advance(run);
}

bool pair_meet(struct coll_run *run)
{
    struct slots *slots = run->slots;
    int other = run->awaited = 1 - slots->rank;
    if (run->position.phase == ARRIVING)
        arrive(run);
    while (!has_arrived(slots, other)) {
        if (unlikely(flag_is_of(slots_flag_of(slots, other), slots->step)))
            return meet_on_flags(run);
        if (!spin_again(&run->spins))
            return false;
    }
    struct pair_value theirs = *value_of(slots, other);
    if (unlikely(theirs.bytes != run->call->bytes))
        run_fail(run, MPI_ERR_TRUNCATE, other);
    else if (theirs.bytes > 0)
        combine(run, theirs);
    slots->pair_meetings++;
    slots_finish(run, true);
    return true;
}
