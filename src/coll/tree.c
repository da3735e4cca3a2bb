/* The tree algorithms, which go up and down the ladders of hierarchy.h.
 *
 * Members count themselves into their teams, and the last to arrive in a team *carries* it: it does
 * the team's merges and goes on to the next. Each then watches the result line of the first team
 * that it did not carry, and passes the result on to those that it did.
 *
 * Nobody waits on the way up, so each rank needs its core only twice, to arrive and to leave: the
 * least there can be on crowded cores. Otherwise the cost is an atomic addition and a read for each
 * level, on lines that only one team's parts share. */
#include "coll/tree.h"

#include "coll/algorithms.h"
#include "coll/pieces.h"

enum phase { ARRIVING, AWAITING_RESULT };
enum { LONG_INPUT_BYTES = 2 * KIB };

/* No call has this size, so every reader of a note with it sees the disagreement. */
#define NOTE_OF_DISAGREEMENT (UINT64_MAX << POST_LINE_BITS)

static _Atomic uint32_t *arrivals_of(const struct slots *slots, const struct team *team)
{
    return &slots_meeting_of(slots, team)->arrivals[slots->step % SLOTS_DEPTH];
}

static bool carries(const struct slots *slots, const struct team *team)
{
    return team_count_in(team, arrivals_of(slots, team));
}

/* `top` is the result, for the rank that has carried every team. On crowded cores all watch the
 * largest team's line, since each carrier would need a turn on a core to pass the result on. */
ALWAYS_INLINE const struct post *descend(struct run *run, const struct ladder *ladder,
                                         const struct post *top)
{
    struct slots *slots = run->slots;
    int carried = run->position.carried, lowest = slots->crowded ? ladder->height - 1 : 0;
    const struct post *result = top;
    if (carried < ladder->height) {
        result = &slots_meeting_of(slots, &ladder->teams[max64(carried, lowest)])->result;
        run->awaited = MPI_ANY_SOURCE;
        if (!post_is_ready(run, result))
            return NULL;
    }
    for (int i = carried - 1; i >= lowest; i--) {
        /* Everyone has arrived, and so has read what the line held before. */
        struct post *copy = &slots_meeting_of(slots, &ladder->teams[i])->result;
        copy->note = result->note;
        memcpy(copy->data, result->data, sizeof copy->data);
        post_publish(copy, slots->step);
    }
    if (carried > lowest)
        group_wake(slots->group);
    return result;
}

bool tree_barrier(struct run *run)
{
    static const struct post empty;
    const struct ladder *ladder = &run->slots->hierarchy.ladder;
    if (run->position.phase == ARRIVING) {
        if (!slots_may_take_step(run))
            return false;
        int carried = 0;
        while (carried < ladder->height && carries(run->slots, &ladder->teams[carried]))
            carried++;
        run->position.carried = carried;
        run->position.phase = AWAITING_RESULT;
    }
    if (!descend(run, ladder, &empty))
        return false;
    slots_finish(run, true);
    return true;
}

/* Reductions. The result is the last rank's value. */

/* `input`, unless NULL, is this rank's value, which is not in its post. Returns NULL if the merges
 * have used it. */
static const char *merge_values(const struct run *run, const struct team *team, const char *input,
                                int64_t count)
{
    const struct slots *slots = run->slots;
    for (int i = 0; i < team->merge_count; i++) {
        struct merge merge = team->merges[i];
        struct post *left = slots_post_of(slots, merge.left);
        struct post *right = slots_post_of(slots, merge.right);
        if (post_total(left) != run->call->bytes || post_total(right) != run->call->bytes) {
            right->note = NOTE_OF_DISAGREEMENT;
            continue;
        }
        char *value = post_payload(right, slots, merge.right);
        bool is_left = input && merge.left == slots->rank;
        bool is_right = input && merge.right == slots->rank;
        reduction_combine(&run->reduction, value,
                          is_left ? input : post_payload(left, slots, merge.left),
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

void tree_arrive(struct run *run, const char *input, int64_t count)
{
    struct slots *slots = run->slots;
    const struct ladder *ladder = &slots->hierarchy.reduction_ladder;
    int64_t bytes = count * run->reduction.element;
    char *room = post_payload(slots_write_note(slots, run->call->bytes), slots, slots->rank);
    int carried = 0;
    /* A rank that is sure to carry its first team need not copy a long input before merging it. */
    if (bytes >= LONG_INPUT_BYTES && will_carry(slots, ladder->teams) &&
        carries(slots, ladder->teams))
        input = merge_values(run, &ladder->teams[carried++], input, count);
    if (input)
        copy_any_near(room, input, bytes);
    while (carried < ladder->height && carries(slots, &ladder->teams[carried]))
        merge_values(run, &ladder->teams[carried++], NULL, count);
    run->position.carried = carried;
}

static const struct post *checked(struct run *run, const struct post *result)
{
    if (result && unlikely(post_total(result) != run->call->bytes))
        run_fail(run, MPI_ERR_TRUNCATE, MPI_ANY_SOURCE);
    return result;
}

const struct post *tree_await(struct run *run)
{
    const struct slots *slots = run->slots;
    return checked(run, descend(run, &slots->hierarchy.reduction_ladder,
                                slots_post_of(slots, slots->size - 1)));
}

ALWAYS_INLINE bool contribute(struct run *run, int64_t offset, int64_t count)
{
    if (!slots_claim(run, count * run->reduction.element))
        return false;
    tree_arrive(run, address_plus(run->reduction.input, offset), count);
    run->position.phase = AWAITING_RESULT;
    return true;
}

ALWAYS_INLINE void deliver(struct run *run, const struct post *result, int64_t offset,
                           int64_t count)
{
    if (likely(!run->error))
        reduction_deliver(&run->reduction, post_payload(result, run->slots, run->slots->size - 1),
                          offset, count);
}

ALWAYS_INLINE bool allreduce_step(struct run *run, int64_t offset, int64_t count)
{
    if (run->position.phase == ARRIVING && !contribute(run, offset, count))
        return false;
    const struct post *result = tree_await(run);
    if (!result)
        return false;
    deliver(run, result, offset, count);
    if (run->slots->rank != run->slots->size - 1)
        slots_drop_claim(run->slots);
    slots_finish(run, true);
    return true;
}

/* Also a reduce-scatter, in which each rank keeps only its share. */
bool tree_allreduce(struct run *run)
{
    return slots_reduce_in_pieces(run, allreduce_step);
}

/* Only the root waits. The others may run ahead, so the result stays in this step's post. */
ALWAYS_INLINE bool reduce_step(struct run *run, int64_t offset, int64_t count)
{
    struct slots *slots = run->slots;
    struct post *result = slots_post_of(slots, slots->size - 1);
    if (run->position.phase == ARRIVING) {
        if (!contribute(run, offset, count))
            return false;
        if (run->position.carried == slots->hierarchy.reduction_ladder.height) {
            post_publish(result, slots->step);
            slots_wake(run, TO_ROOT);
        }
    }
    if (slots->rank == run->call->root) {
        run->awaited = MPI_ANY_SOURCE;
        if (!post_is_ready(run, result))
            return false;
        deliver(run, checked(run, result), offset, count);
    }
    slots_finish(run, false);
    return true;
}

bool tree_reduce(struct run *run)
{
    return slots_reduce_in_pieces(run, reduce_step);
}

/* Broadcast. Leaders post each piece again, so it enters every package, node and L3 once. */

static bool receive_from_upstream(struct run *run, int64_t piece)
{
    struct slots *slots = run->slots;
    int root = run->call->root, upstream = slots->hierarchy.upstream;
    if (upstream == UPSTREAM_ROOT)
        upstream = root;
    const struct post *post = slots_look_at(run, upstream);
    if (!post)
        return false;
    int64_t total = post_total(post);
    const char *from = post_payload(post, slots, upstream);
    if (slots->hierarchy.has_downstream) {
        int64_t length = piece_length(run, piece, total);
        char *room = slots_claim(run, length);
        if (!room)
            return false;
        copy_any(room, from, length);
        slots_post(run, total, TO_ANYONE);
    }
    piece_deliver(run, piece, root, from, total);
    return true;
}

static bool bcast_round(struct run *run, int64_t piece)
{
    bool is_root = run->slots->rank == run->call->root;
    if (!(is_root ? pieces_post(run, piece, TO_ANYONE) : receive_from_upstream(run, piece)))
        return false;
    slots_finish(run, false);
    return true;
}

bool tree_bcast(struct run *run)
{
    return pieces_move(run, run->slots->piece_bytes, bcast_round);
}
