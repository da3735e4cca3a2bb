/* The flat algorithms: whoever has data publishes it, and whoever wants it reads it from there.
 *
 * One round, so a small collective takes one cache-line transfer; but a reader visits the control
 * block of each of its sources. Large blocks take a step for each chunk, and the steps form a
 * pipeline. */
#include "coll/algorithms.h"
#include "coll/swap.h"

enum phase { PUBLISHING, READING };

static enum audience audience_of(enum collective_kind kind)
{
    return kind == COLL_ALLREDUCE ? AMONG_ALL : kind == COLL_REDUCE ? TO_ROOT : TO_ANYONE;
}

/* A step in which everyone publishes a payload that fits in the flag, and collects everyone's. */
ALWAYS_INLINE bool meet(struct coll_run *run, const void *payload, int64_t bytes)
{
    if (run->position.phase == PUBLISHING) {
        char *room = slots_reserve_small(run);
        if (unlikely(!room))
            return false;
        copy_small(room, payload, bytes);
        slots_publish(run, bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    return slots_collect(run, run->slots->size, bytes);
}

bool flat_barrier(struct coll_run *run)
{
    if (!meet(run, NULL, 0))
        return false;
    slots_finish(run, true);
    return true;
}

/* The commonest reduction by far, without what flat_reduce does for the others. */
bool flat_small_allreduce(struct coll_run *run)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    if (!meet(run, reduction->input, run->call->bytes))
        return false;
    /* Its own flag may have moved to a reader's cache, so the input is nearer. */
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] =
        in_place ? slots_flag_of(slots, slots->rank)->data : reduction->input;
    if (likely(!run->error && run->call->bytes > 0))
        reduction_fold(reduction, reduction->output, slots->leaves, slots->size, run->call->count);
    slots_finish(run, true);
    return true;
}

/* Reductions. Each rank that wants a result evaluates the rank tree for itself. */

static int leaves_wanted(const struct coll_run *run)
{
    int rank = run->comm->rank;
    switch (run->call->kind) {
    case COLL_ALLREDUCE:
        return run->comm->size;
    case COLL_REDUCE:
        return rank == run->call->root ? run->comm->size : 0;
    case COLL_SCAN:
        return rank + 1;
    default:
        return rank;
    }
}

ALWAYS_INLINE bool publish_input(struct coll_run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *input = address_plus(reduction->input, offset);
    bool in_place = reduction->input == reduction->output;
    slots->leaves[slots->rank] = input;
    if (run->call->kind == COLL_REDUCE && slots->rank == run->call->root && !in_place)
        return true;
    char *room = slots_reserve(run, count * reduction->element);
    if (!room)
        return false;
    slots_fill(run, room, input, count * reduction->element);
    slots_publish(run, run->call->bytes, audience_of(run->call->kind));
    if (in_place)
        slots->leaves[slots->rank] = room;
    return true;
}

ALWAYS_INLINE bool reduce_step(struct coll_run *run, int64_t offset, int64_t count)
{
    if (run->position.phase == PUBLISHING) {
        if (!publish_input(run, offset, count))
            return false;
        run->position.phase = READING;
    }
    int wanted = leaves_wanted(run);
    if (!slots_collect(run, wanted, run->call->bytes))
        return false;
    if (wanted > 0 && likely(!run->error))
        reduction_fold(&run->reduction, address_plus(run->reduction.output, offset),
                       run->slots->leaves, wanted, count);
    slots_finish(run, run->call->kind == COLL_ALLREDUCE);
    return true;
}

/* Between two ranks, each chunk of an allreduce has one reader, and so can be swapped. */
ALWAYS_INLINE bool swapped_step(struct coll_run *run, int64_t offset, int64_t count)
{
    const struct reduction *reduction = &run->reduction;
    struct slots *slots = run->slots;
    const char *own = address_plus(reduction->input, offset);
    int other = 1 - slots->rank;
    if (run->position.phase == PUBLISHING) {
        if (!swap_reserve(run))
            return false;
        copy_any_near(swap_buffer(slots, slots->rank, other), own, count * reduction->element);
        slots_publish(run, run->call->bytes, AMONG_ALL);
        run->position.phase = READING;
    }
    swap_spin_on_other(run, count * reduction->element);
    if (!slots_collect(run, 2, run->call->bytes))
        return false;
    if (unlikely(run->error)) {
        swap_call_off(run);
        return true;
    }
    char *out = address_plus(reduction->output, offset), *theirs = swap_received(slots, other);
    if (slots->rank == 1) {
        reduction_combine(reduction, out, theirs, own, count);
    } else if (out != own) {
        reduction_combine(reduction, out, own, theirs, count);
    } else {
        reduction_combine(reduction, theirs, own, theirs, count);
        copy_any(out, theirs, count * reduction->element);
    }
    swap_finish(run);
    return true;
}

bool flat_reduce(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    if (run->call->kind == COLL_ALLREDUCE && slots->size == 2 &&
        slots->lockstep_chunk_bytes <= slots->room_per_member)
        return slots_reduce_in_chunks(run, swapped_step);
    return slots_reduce_in_chunks(run, reduce_step);
}
