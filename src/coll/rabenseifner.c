/* Rabenseifner's algorithm (reduce-scatter, then allgather), for large reductions: each rank
 * evaluates the rank tree for its own *share* of the elements, so all work at once and each reads a
 * vector's worth however many ranks there are.
 *
 * A round takes the same chunk of every share through two steps. With three ranks:
 *
 *                        rank 0          rank 1          rank 2
 *     swapped inputs     b0>1  c0>2      a1>0  c1>2      a2>0  b2>1
 *     published result   A               B               C
 *
 * A reduce-scatter needs only the first step. */
#include "coll/algorithms.h"
#include "coll/swap.h"

enum phase { PUBLISHING_INPUTS, FOLDING, PUBLISHING_RESULT, READING_RESULTS };

struct round {
    int64_t count; /* the most elements of one share */
    int64_t total; /* equal on all ranks only if their chunks are alike */
};

/* The part of a rank's share that this round takes, in bytes of the whole vector. */
static struct datatype_fragment chunk_of(const struct coll_run *run, const struct round *round,
                                         int rank)
{
    int64_t start = collective_share_start(run->call, rank) + run->position.done;
    int64_t left = collective_share_start(run->call, rank + 1) - start;
    int64_t element = run->reduction.element;
    return (struct datatype_fragment){start * element,
                                      max64(0, min64(round->count, left)) * element};
}

/* The room that it reserves is for the result. */
static bool publish_inputs(struct coll_run *run, const struct round *round)
{
    struct slots *slots = run->slots;
    bool is_scatter = run->call->kind == COLL_REDUCE_SCATTER;
    if (!swap_reserve(run) ||
        (!is_scatter && !slots_reserve_bulk(run, round->count * run->reduction.element)))
        return false;
    /* A reduce-scatter in place may write its output over its own share. */
    bool needs_own_copy = is_scatter && run->reduction.input == run->reduction.output;
    for (int rank = 0; rank < slots->size; rank++) {
        struct datatype_fragment chunk = chunk_of(run, round, rank);
        const char *input = address_plus(run->reduction.input, chunk.displacement);
        char *buffer = swap_buffer(slots, slots->rank, rank);
        if (rank != slots->rank || needs_own_copy)
            copy_any_near(buffer, input, chunk.bytes);
        if (rank == slots->rank)
            slots->leaves[rank] = needs_own_copy ? buffer : input;
    }
    slots_publish(run, round->total, AMONG_ALL);
    return true;
}

static bool fold_share(struct coll_run *run, const struct round *round)
{
    struct slots *slots = run->slots;
    const struct reduction *reduction = &run->reduction;
    if (!slots_collect(run, slots->size, round->total))
        return false;
    if (run->error) {
        swap_call_off(run);
        return true;
    }
    for (int rank = 0; rank < slots->size; rank++)
        if (rank != slots->rank)
            slots->leaves[rank] = swap_received(slots, rank);
    char *out = run->call->kind == COLL_REDUCE_SCATTER
                    ? address_plus(reduction->output, run->position.done * reduction->element)
                    : slots_payload_of(slots, slots->rank);
    reduction_fold(reduction, out, slots->leaves, slots->size,
                   chunk_of(run, round, slots->rank).bytes / reduction->element);
    swap_finish(run);
    return true;
}

static bool read_results(struct coll_run *run, const struct round *round)
{
    struct slots *slots = run->slots;
    bool wants_result = run->call->kind == COLL_ALLREDUCE || slots->rank == run->call->root;
    /* Its own first, while that is in the cache and the others are still at work. */
    for (int *turn = &run->position.member; wants_result && *turn < slots->size; ++*turn) {
        int rank = (slots->rank + *turn) % slots->size;
        const struct flag_line *flag = slots_look_at(run, rank);
        if (!flag)
            return false;
        struct datatype_fragment chunk = chunk_of(run, round, rank);
        copy_any(address_plus(run->reduction.output, chunk.displacement),
                 flag_payload(flag, slots, rank), chunk.bytes);
        run->moved = true;
    }
    slots_finish(run, run->call->kind == COLL_ALLREDUCE);
    return true;
}

static bool advance_round(struct coll_run *run, const struct round *round)
{
    int *phase = &run->position.phase;
    if (*phase == PUBLISHING_INPUTS) {
        if (!publish_inputs(run, round))
            return false;
        *phase = FOLDING;
    }
    if (*phase == FOLDING) {
        if (!fold_share(run, round))
            return false;
        /* Every rank has seen every total, so all agree on whether there is an error. */
        if (run->call->kind == COLL_REDUCE_SCATTER || run->error)
            return true;
        *phase = PUBLISHING_RESULT;
    }
    if (*phase == PUBLISHING_RESULT) {
        if (!slots_reserve_again(run))
            return false;
        slots_publish(run, round->total, run->call->kind == COLL_REDUCE ? TO_ROOT : AMONG_ALL);
        *phase = READING_RESULTS;
    }
    return read_results(run, round);
}

static int64_t longest_share(const struct collective *call)
{
    int64_t longest = call->bytes ? collective_share_start(call, 1) : 0;
    for (int rank = 1; call->bytes && call->share_starts && rank < call->comm->size; rank++)
        longest = max64(longest, call->share_starts[rank + 1] - call->share_starts[rank]);
    return longest;
}

bool rabenseifner_reduce(struct coll_run *run)
{
    struct position *position = &run->position;
    if (!position->total)
        position->total = longest_share(run->call);
    int64_t element = run->reduction.element, room = run->slots->room_per_member;
    struct round round;
    round.count =
        min64(position->total, max64(1, min64(room, run->slots->lockstep_chunk_bytes) / element));
    round.total = run->call->share_starts ? position->total * element : run->call->bytes;
    do {
        if (!advance_round(run, &round))
            return false;
        position->done += round.count;
    } while (position->done < position->total && !run->error);
    return true;
}
