/* Recursive doubling with a radix of up to 16, for barriers and short reductions on dedicated
 * cores.
 *
 * At each level of levels.h a rank publishes the value of its part, and combines those of all the
 * block's parts. So 128 ranks take two hops: a rank reads 7 flags in its L3 and then 15 beyond.
 *
 *     rank 10 of 27:   8 9 10 ... 15   then   (0-7) (8-15) (16-23) (24-26)
 *
 * A scan also puts the parts before a rank's own in front of its prefix, at each level. */
#include "coll/algorithms.h"
#include "coll/hops.h"

static const struct doubling_plan *plan_of(struct slots *slots)
{
    if (unlikely(!slots->doubling_plan))
        slots->doubling_plan =
            doubling_plan_create(widths_for_latency(slots->size), slots->size, slots->rank);
    return slots->doubling_plan;
}

/* The line of the bulk area for a level's value; 0 if the value fits in a flag. */
static uint32_t line_of(const struct coll_run *run, int level)
{
    uint32_t first = run->slots->reserved_line;
    return first ? first + level * (allocation_length(run->call->bytes) / CACHE_LINE) : 0;
}

static char *room_for(const struct coll_run *run, int level)
{
    const struct slots *slots = run->slots;
    uint32_t line = line_of(run, level);
    return line ? slots_own_line(slots, line) : hop_flag_of(slots, level, slots->rank)->data;
}

ALWAYS_INLINE void publish(struct coll_run *run, const struct doubling_plan *plan, int level)
{
    hop_publish(run, level, line_of(run, level));
    if (unlikely(slots_may_have_sleepers(run->slots)))
        hop_wake(run->slots, plan->levels[level].readers);
    run->position.phase = level + 1;
}

ALWAYS_INLINE bool publish_input(struct coll_run *run, const struct doubling_plan *plan)
{
    int64_t bytes = run->call->bytes;
    /* One more than the levels, for the result of a reduce-scatter. */
    char *room = bytes <= FLAG_INLINE_BYTES
                     ? slots_reserve_small(run)
                     : slots_reserve_bulk(run, (plan->widths.count + 1) * allocation_length(bytes));
    if (!room)
        return false;
    if (bytes > 0)
        copy_any_near(room, run->reduction.input, bytes);
    publish(run, plan, 0);
    return true;
}

static void fold(const struct coll_run *run, char *out, int parts)
{
    reduction_fold(&run->reduction, out, run->slots->leaves, parts, run->call->count);
}

/* `position.carried` says whether the output has a prefix yet. */
static void extend_prefix(struct coll_run *run, int level, int parts_before)
{
    bool starts_scan = level == 0 && run->call->kind == COLL_SCAN;
    if (!starts_scan && parts_before == 0)
        return;
    if (run->position.carried)
        run->slots->leaves[parts_before] = run->reduction.output;
    fold(run, run->reduction.output, parts_before + (starts_scan || run->position.carried));
    run->position.carried = true;
}

static void fold_result(const struct coll_run *run, int level_count, int parts)
{
    if (run->call->kind == COLL_ALLREDUCE) {
        fold(run, run->reduction.output, parts);
        return;
    }
    char *result = room_for(run, level_count);
    fold(run, result, parts);
    reduction_deliver(&run->reduction, result, 0, run->call->count);
}

bool doubling_reduce(struct coll_run *run)
{
    const struct doubling_plan *plan = plan_of(run->slots);
    if (run->position.phase == 0 && !publish_input(run, plan))
        return false;
    bool is_scan = collective_is_scan(run->call);
    for (int level = run->position.phase - 1; level < plan->widths.count; level++) {
        const struct doubling_level *own = &plan->levels[level];
        if (!hop_collect(run, level, own->sources))
            return false;
        bool has_data = run->call->bytes > 0 && likely(!run->error);
        if (has_data && run->call->bytes > FLAG_INLINE_BYTES)
            prefetch_leaves(run->slots->leaves, own->sources.count,
                            plan->levels->own_part * own->sources.count / plan->widths.of[0],
                            run->call->bytes);
        if (level + 1 < plan->widths.count) {
            if (has_data)
                fold(run, room_for(run, level + 1), own->sources.count);
            publish(run, plan, level + 1);
        } else if (has_data && !is_scan) {
            fold_result(run, plan->widths.count, own->sources.count);
        }
        if (has_data && is_scan)
            extend_prefix(run, level, own->own_part);
    }
    hops_finish(run, plan->widths.count);
    return true;
}

/* A reduce needs only the part of all that which leads to the root, and that is a k-nomial tree.
 * A block's *leader* is the root if it has it, and otherwise its first rank. A rank waits for the
 * parts of the blocks that it leads, and publishes once. Nobody waits for the root. */

static int leader_of(int first, int width, int root)
{
    return root >= first && root < first + width ? root : first;
}

/* Lists the leaders of the other parts, level by level. Returns the number of levels led. */
static int list_children(const struct coll_run *run, const struct doubling_plan *plan,
                         int *children, int *count)
{
    int rank = run->slots->rank, root = run->call->root, level = 0;
    for (int below = 1; level < plan->widths.count; below = plan->widths.of[level++]) {
        int width = plan->widths.of[level], first = rank & -width;
        if (leader_of(first, width, root) != rank)
            break;
        for (int part = 0; part < plan->levels[level].sources.count; part++)
            if (part != plan->levels[level].own_part)
                children[(*count)++] = leader_of(first + part * below, below, root);
    }
    return level;
}

/* The children's payloads are in `leaves`. */
static void fold_levels(const struct coll_run *run, const struct doubling_plan *plan, int led,
                        char *out)
{
    _Alignas(CACHE_LINE) char values[2][DOUBLING_MOST_BYTES];
    const char *const *child = run->slots->leaves, *value = run->reduction.input;
    for (int level = 0; level < led; level++) {
        const struct doubling_level *own = &plan->levels[level];
        const char *leaves[MOST_PARTS];
        for (int part = 0; part < own->sources.count; part++)
            leaves[part] = part == own->own_part ? value : *child++;
        reduction_fold(&run->reduction, values[level % 2], leaves, own->sources.count,
                       run->call->count);
        value = values[level % 2];
    }
    copy_any_near(out, value, run->call->bytes);
}

bool doubling_reduce_to_root(struct coll_run *run)
{
    struct slots *slots = run->slots;
    const struct doubling_plan *plan = plan_of(slots);
    int children[MOST_LEVELS * MOST_PARTS], count = 0;
    int led = list_children(run, plan, children, &count);
    if (!hop_collect(run, 0, (struct member_list){count, children}))
        return false;
    bool is_root = led == plan->widths.count;
    char *out = is_root ? run->reduction.output : slots_reserve(run, run->call->bytes);
    if (!is_root && !out)
        return false;
    if (likely(!run->error) && run->call->bytes > FLAG_INLINE_BYTES)
        prefetch_leaves(slots->leaves, count, 0, run->call->bytes);
    if (likely(!run->error))
        fold_levels(run, plan, led, out);
    if (!is_root) {
        hop_publish(run, 0, slots->reserved_line);
        int width = plan->widths.of[led];
        int parent = leader_of(slots->rank & -width, width, run->call->root);
        if (unlikely(slots_may_have_sleepers(slots)))
            peer_wake(slots->group->members[parent]);
    }
    slots_finish(run, false);
    return true;
}
