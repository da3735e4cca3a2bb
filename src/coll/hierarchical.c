/* The hierarchical algorithm, for large reductions among many domains. It does the merges of the
 * tree algorithm, a level at a time, but all ranks of a team work at once, each on its own slice of
 * the elements. Only one value leaves each L3, node and package, where Rabenseifner's algorithm
 * would take every rank's input across the machine.
 *
 * Each chunk goes through these *layers*. Every layer is a step that starts with a meeting of all:
 *
 *     merge in L3s | merge in nodes | ... | merge among everyone | fetch | copy out
 *
 * Only an allreduce has the fetch, in which each domain copies the result to its first member. */
#include "coll/algorithms.h"
#include "coll/tree.h"

enum phase { ARRIVING, AWAITING_ALL };
enum { FETCH_LAYER = HIERARCHY_LEVELS, LAST_LAYER }; /* those before are the levels */

/* Slices are whole cache lines if the elements allow it, since different ranks write them. */
static struct datatype_fragment slice_of(const struct coll_run *run, int64_t count, int index,
                                         int slices)
{
    int64_t element = run->reduction.element, per_line = max64(1, CACHE_LINE / element);
    int64_t longest = (count + slices * per_line - 1) / (slices * per_line) * per_line;
    int64_t first = min64(index * longest, count);
    return (struct datatype_fragment){first * element, min64(longest, count - first) * element};
}

static void merge_slice(const struct coll_run *run, const struct team *team, int64_t count)
{
    struct datatype_fragment slice = slice_of(run, count, team->index, team->size);
    for (int i = 0; slice.bytes > 0 && i < team->merge_count; i++) {
        const char *left = slots_payload_of(run->slots, team->merges[i].left) + slice.displacement;
        char *right = slots_payload_of(run->slots, team->merges[i].right) + slice.displacement;
        reduction_combine(&run->reduction, right, left, right,
                          slice.bytes / run->reduction.element);
    }
}

/* The member in whose flag this rank finds the result at the end. */
static int holder_of_result(const struct coll_run *run)
{
    const struct domain *domain = &run->slots->hierarchy.domain;
    int last = run->slots->size - 1;
    bool fetches = run->call->kind == COLL_ALLREDUCE && domain->members[domain->size - 1] != last;
    return fetches ? domain->members[0] : last;
}

static void fetch_slice(const struct coll_run *run, int64_t count)
{
    const struct slots *slots = run->slots;
    const struct domain *domain = &slots->hierarchy.domain;
    struct datatype_fragment slice = slice_of(run, count, domain->index, domain->size);
    int holder = holder_of_result(run), last = slots->size - 1;
    if (holder != last)
        copy_any(slots_payload_of(slots, holder) + slice.displacement,
                 slots_payload_of(slots, last) + slice.displacement, slice.bytes);
}

static void work_on_layer(const struct coll_run *run, int layer, int64_t offset, int64_t count)
{
    const struct ancestors *ancestors = &run->slots->hierarchy.reduction_ancestors;
    for (int i = 0; i < ancestors->height; i++)
        if (ancestors->teams[i].level == layer)
            merge_slice(run, &ancestors->teams[i], count);
    if (layer == FETCH_LAYER)
        fetch_slice(run, count);
    if (layer == LAST_LAYER)
        reduction_deliver(&run->reduction, slots_payload_of(run->slots, holder_of_result(run)),
                          offset, count);
}

/* The first layer publishes the input, and later ones the same room again. */
static bool arrive(struct coll_run *run, int64_t offset, int64_t count)
{
    if (run->position.layers_done) {
        if (!slots_reserve_again(run))
            return false;
    } else {
        int64_t bytes = count * run->reduction.element;
        char *room = slots_reserve_bulk(run, bytes);
        if (!room)
            return false;
        copy_any_near(room, address_plus(run->reduction.input, offset), bytes);
    }
    tree_arrive(run, NULL, 0);
    run->position.phase = AWAITING_ALL;
    return true;
}

static bool reduce_chunk(struct coll_run *run, int64_t offset, int64_t count)
{
    unsigned layers = run->slots->hierarchy.reduction_ancestors.levels | 1U << LAST_LAYER |
                      (run->call->kind == COLL_ALLREDUCE ? 1U << FETCH_LAYER : 0);
    unsigned *done = &run->position.layers_done;
    while (*done != layers && !run->error) {
        if ((run->position.phase == ARRIVING && !arrive(run, offset, count)) || !tree_await(run))
            return false;
        int layer = __builtin_ctz(layers & ~*done);
        if (!run->error)
            work_on_layer(run, layer, offset, count);
        *done |= 1U << layer;
        slots_finish(run, true);
    }
    *done = 0;
    return true;
}

bool hierarchical_reduce(struct coll_run *run)
{
    return slots_reduce_in_chunks(run, reduce_chunk);
}
