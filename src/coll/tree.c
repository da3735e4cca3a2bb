/* The tree algorithms: members count themselves into their teams (see hierarchy.h), the last to
 * arrive in a team carries its work on, and the last of all publishes the result on one line.
 *
 * Nobody waits on the way up, so each rank needs its core only twice, to arrive and to leave: the
 * least there can be on crowded cores. Otherwise the cost is an atomic addition for each level, on
 * a line that only neighbours share, and one line that everyone reads. */
#include "coll/algorithms.h"
#include "coll/payloads.h"
#include "coll/slots.h"

enum phase { ARRIVING, AWAITING_RESULT };

/* No call has this size, so every reader of a note with it sees the disagreement. */
#define NOTE_OF_DISAGREEMENT (UINT64_MAX << POST_LINE_BITS)

static bool is_last_to_arrive(const struct slots *slots, const struct team *team)
{
    _Atomic uint64_t *arrivals = &slots->boards[team->leader]->arrivals[team->level].value;
    /* Pairs with the additions of the team's other parts, whose values the last one reads. */
    if (atomic_fetch_add_explicit(arrivals, 1, memory_order_acq_rel) + 1 < (uint64_t)team->parts)
        return false;
    /* Nobody arrives again before seeing the result, which comes after this. */
    atomic_store_explicit(arrivals, 0, memory_order_relaxed);
    return true;
}

static void merge_values(const struct run *run, const struct team *team, int64_t count)
{
    const struct slots *slots = run->slots;
    for (const struct merge *merge = team->merges; merge < team->merges + team->merge_count;
         merge++) {
        struct post *left = slots_post_of(slots, merge->left);
        struct post *right = slots_post_of(slots, merge->right);
        if (post_total(left) != run->call->bytes || post_total(right) != run->call->bytes) {
            right->note = NOTE_OF_DISAGREEMENT;
            continue;
        }
        char *value = slots_payload_of(slots, merge->right);
        reduction_combine(&run->reduction, value, slots_payload_of(slots, merge->left), value,
                          count);
    }
}

/* The result is the last rank's value. A small one is copied to the line that all are watching. */
static void arrive(struct run *run, int64_t count)
{
    struct slots *slots = run->slots;
    const struct hierarchy *hierarchy = &slots->hierarchy;
    bool reduces = run->call->kind != COLL_BARRIER;
    run->position.phase = AWAITING_RESULT;
    run->awaited = MPI_ANY_SOURCE;
    for (int i = 0; i < hierarchy->team_count; i++) {
        if (!is_last_to_arrive(slots, &hierarchy->teams[i]))
            return;
        if (reduces)
            merge_values(run, &hierarchy->teams[i], count);
    }
    struct post *result = &slots->boards[0]->result;
    if (reduces) {
        const struct post *last = slots_post_of(slots, slots->size - 1);
        memcpy(result->data, last->data, sizeof result->data);
        result->note = last->note;
    } else {
        result->note = 0;
    }
    post_publish(result, slots->step);
    group_wake(slots->group);
}

bool tree_barrier(struct run *run)
{
    if (run->position.phase == ARRIVING)
        arrive(run, 0);
    if (!post_is_ready(run, &run->slots->boards[0]->result))
        return false;
    slots_finish(run, true);
    return true;
}

ALWAYS_INLINE bool allreduce_step(struct run *run, int64_t offset, int64_t count)
{
    struct slots *slots = run->slots;
    int64_t bytes = count * run->reduction.element;
    if (run->position.phase == ARRIVING) {
        char *room = slots_claim(run, bytes);
        if (!room)
            return false;
        bytes_copy(room, address_plus(run->reduction.input, offset), bytes);
        slots_write_note(slots, run->call->bytes);
        arrive(run, count);
    }
    struct post *result = &slots->boards[0]->result;
    if (!post_is_ready(run, result))
        return false;
    if (likely(post_total(result) == run->call->bytes))
        bytes_copy(address_plus(run->reduction.output, offset),
                   post_payload(result, slots, slots->size - 1), bytes);
    else
        run_fail(run, MPI_ERR_TRUNCATE, MPI_ANY_SOURCE);
    slots_finish(run, true);
    return true;
}

bool tree_allreduce(struct run *run)
{
    return slots_reduce_in_pieces(run, allreduce_step);
}
