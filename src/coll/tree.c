/* The tree algorithms, which go up and down the ancestor chains of hierarchy.h.
 *
 * Members count themselves into their teams, and the last to arrive in a team *carries* it: it does
 * the team's merges and goes on to the next. Each then watches the result line of the first team
 * that it did not carry, and passes the result on to those that it did.
 *
 * Nobody waits on the way up, so each rank needs its core only twice, to arrive and to leave: the
 * least there can be on oversubscribed cores. Otherwise the cost is an atomic addition and a read
 * for each level, on lines that only one team's parts share. */
#include "coll/algorithms.h"
#include "coll/slots.h"

enum phase { ARRIVING, AWAITING_RESULT };
enum { LONG_INPUT_BYTES = 2 * KIB };

static _Atomic uint32_t *arrivals_of(const struct slots *slots, const struct team *team)
{
    return &slots_meeting_of(slots, team)->arrivals[slots->step % SLOTS_DEPTH];
}

static bool carries(const struct slots *slots, const struct team *team)
{
    return team_count_in(team, arrivals_of(slots, team));
}

/* `top` is the result, for the rank that has carried every team. On oversubscribed cores all watch
 * the largest team's line, since each carrier would need a turn on a core to pass the result on. */
ALWAYS_INLINE const struct flag_line *
descend(struct coll_run *run, const struct ancestors *ancestors, const struct flag_line *top)
{
    struct slots *slots = run->slots;
    int carried = run->position.carried, lowest = slots->oversubscribed ? ancestors->height - 1 : 0;
    const struct flag_line *result = top;
    if (carried < ancestors->height) {
        result = &slots_meeting_of(slots, &ancestors->teams[max64(carried, lowest)])->result;
        run->awaited = MPI_ANY_SOURCE;
        if (!flag_is_ready(run, result))
            return NULL;
    }
    for (int i = carried - 1; i >= lowest; i--) {
        /* Everyone has arrived, and so has read what the line held before. */
        struct flag_line *copy = &slots_meeting_of(slots, &ancestors->teams[i])->result;
        copy->note = result->note;
        memcpy(copy->data, result->data, sizeof copy->data);
        flag_publish(copy, slots->step);
    }
    if (carried > lowest)
        slots_wake_all(slots);
    return result;
}

bool tree_barrier(struct coll_run *run)
{
    static const struct flag_line empty;
    const struct ancestors *ancestors = &run->slots->hierarchy.ancestors;
    if (run->position.phase == ARRIVING) {
        if (!slots_may_take_step(run))
            return false;
        int carried = 0;
        while (carried < ancestors->height && carries(run->slots, &ancestors->teams[carried]))
            carried++;
        run->position.carried = carried;
        run->position.phase = AWAITING_RESULT;
    }
    if (!descend(run, ancestors, &empty))
        return false;
    slots_finish(run, true);
    return true;
}

/* Reductions. The result is the last rank's value. */

/* `input`, unless NULL, is this rank's value, which is not in its flag. Returns NULL if the merges
 * have used it. */
static const char *merge_values(const struct coll_run *run, const struct team *team,
                                const char *input, int64_t count)
{
    const struct slots *slots = run->slots;
    for (int i = 0; i < team->merge_count; i++) {
        struct merge merge = team->merges[i];
        struct flag_line *left = slots_flag_of(slots, merge.left);
        struct flag_line *right = slots_flag_of(slots, merge.right);
        if (flag_total(left) != run->call->bytes || flag_total(right) != run->call->bytes) {
            right->note = NOTE_OF_DISAGREEMENT;
            continue;
        }
        char *value = flag_payload(right, slots, merge.right);
        bool is_left = input && merge.left == slots->rank;
        bool is_right = input && merge.right == slots->rank;
        reduction_combine(&run->reduction, value,
                          is_left ? input : flag_payload(left, slots, merge.left),
                          is_right ? input : value, count);
        if (is_left || is_right)
            input = NULL;
    }
    return input;
}

/* Whether the team waits for this rank alone. */
static bool will_carry(const struct slots *slots, const struct team *team)
{
    return atomic_load_explicit(arrivals_of(slots, team), memory_order_relaxed) + 1 ==
           (uint32_t)team->parts;
}

/* For a rank that has reserved room in this step: puts `count` elements of input there, and counts
 * the rank into its teams. */
static void arrive(struct coll_run *run, const char *input, int64_t count)
{
    struct slots *slots = run->slots;
    const struct ancestors *ancestors = &slots->hierarchy.reduction_ancestors;
    int64_t bytes = count * run->reduction.element;
    char *room = flag_payload(slots_write_note(slots, run->call->bytes), slots, slots->rank);
    int carried = 0;
    /* A rank that is sure to carry its first team need not copy a long input before merging it. */
    if (bytes >= LONG_INPUT_BYTES && will_carry(slots, ancestors->teams) &&
        carries(slots, ancestors->teams))
        input = merge_values(run, &ancestors->teams[carried++], input, count);
    if (input)
        copy_any_near(room, input, bytes);
    while (carried < ancestors->height && carries(slots, &ancestors->teams[carried]))
        merge_values(run, &ancestors->teams[carried++], NULL, count);
    run->position.carried = carried;
}

static const struct flag_line *checked(struct coll_run *run, const struct flag_line *result)
{
    if (result && unlikely(flag_total(result) != run->call->bytes))
        run_fail(run, MPI_ERR_TRUNCATE, MPI_ANY_SOURCE);
    return result;
}

/* The last rank's flag or a copy of it, once everyone has arrived; until then NULL. */
static const struct flag_line *await_result(struct coll_run *run)
{
    const struct slots *slots = run->slots;
    return checked(run, descend(run, &slots->hierarchy.reduction_ancestors,
                                slots_flag_of(slots, slots->size - 1)));
}

ALWAYS_INLINE bool contribute(struct coll_run *run, int64_t offset, int64_t count)
{
    if (!slots_reserve(run, count * run->reduction.element))
        return false;
    arrive(run, address_plus(run->reduction.input, offset), count);
    run->position.phase = AWAITING_RESULT;
    return true;
}

ALWAYS_INLINE void deliver(struct coll_run *run, const struct flag_line *result, int64_t offset,
                           int64_t count)
{
    if (likely(!run->error))
        reduction_deliver(&run->reduction, flag_payload(result, run->slots, run->slots->size - 1),
                          offset, count);
}

ALWAYS_INLINE bool allreduce_step(struct coll_run *run, int64_t offset, int64_t count)
{
    if (run->position.phase == ARRIVING && !contribute(run, offset, count))
        return false;
    const struct flag_line *result = await_result(run);
    if (!result)
        return false;
    deliver(run, result, offset, count);
    if (run->slots->rank != run->slots->size - 1)
        slots_unreserve(run->slots);
    slots_finish(run, true);
    return true;
}

/* Also a reduce-scatter, in which each rank keeps only its share. */
bool tree_allreduce(struct coll_run *run)
{
    return slots_reduce_in_chunks(run, allreduce_step);
}

/* Only the root waits. The others may run ahead, so the result stays in this step's flag. */
ALWAYS_INLINE bool reduce_step(struct coll_run *run, int64_t offset, int64_t count)
{
    struct slots *slots = run->slots;
    struct flag_line *result = slots_flag_of(slots, slots->size - 1);
    if (run->position.phase == ARRIVING) {
        if (!contribute(run, offset, count))
            return false;
        if (run->position.carried == slots->hierarchy.reduction_ancestors.height) {
            flag_publish(result, slots->step);
            slots_wake(run, TO_ROOT);
        }
    }
    if (slots->rank == run->call->root) {
        run->awaited = MPI_ANY_SOURCE;
        if (!flag_is_ready(run, result))
            return false;
        deliver(run, checked(run, result), offset, count);
    }
    slots_finish(run, false);
    return true;
}

bool tree_reduce(struct coll_run *run)
{
    return slots_reduce_in_chunks(run, reduce_step);
}
