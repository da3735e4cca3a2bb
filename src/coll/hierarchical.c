/* The hierarchical algorithm, for long reductions on dedicated cores: a reduce-scatter at each
 * level of levels.h on the way up, and an allgather at each on the way down. With 64 ranks:
 *
 *     hop 0   a rank combines its eighth of the inputs of the 8 ranks in its L3
 *     hop 1   it combines its 64th of the 8 L3s' values, and writes the result over each
 *     hop 2   it now has its eighth of the result
 *     hop 3   it copies the other eighths from its L3
 *
 * So an L3 sends and receives two vectors' worth, and a rank waits only for its sources and
 * readers. Every value lies at its own offset in its holder's room, and replaces the one that it
 * was made of. Between L3s a line has one reader, who writes the result where it has just read.
 *
 * Each chunk is a step. Nothing lies between two: a rank copies the next in while others still
 * copy this one out.
 *
 * In a reduce, the result goes down only towards the root. In a reduce-scatter, a rank reads its
 * share from those who computed it. */
#include "coll/algorithms.h"
#include "coll/hops.h"

/* The elements that a step takes. */
struct chunk {
    const struct slicing_plan *plan;
    int64_t offset, count;
    int64_t lines, per_line; /* slices are whole lines if the elements allow it */
    int64_t element;
};

static const struct slicing_plan *plan_of(struct slots *slots)
{
    if (unlikely(!slots->slicing_plan))
        slots->slicing_plan =
            slicing_plan_create(widths_for_bandwidth(slots->size, slots->hierarchy.largest_domain),
                                slots->size, slots->rank);
    return slots->slicing_plan;
}

static struct chunk chunk_at(const struct coll_run *run, int64_t offset, int64_t count)
{
    int64_t element = run->reduction.element, per_line = max64(1, CACHE_LINE / element);
    return (struct chunk){.plan = plan_of(run->slots),
                          .offset = offset,
                          .count = count,
                          .lines = (count + per_line - 1) / per_line,
                          .per_line = per_line,
                          .element = element};
}

static int64_t offset_at(const struct chunk *chunk, fraction position)
{
    int64_t line = position * chunk->lines >> WHOLE_VECTOR_BITS;
    return min64(line * chunk->per_line, chunk->count) * chunk->element;
}

static struct interval interval_of(const struct chunk *chunk, fraction from, fraction to)
{
    int64_t start = offset_at(chunk, from);
    return (struct interval){start, offset_at(chunk, to) - start};
}

static struct interval own_slice(const struct chunk *chunk, int level)
{
    const struct slicing_level *own = &chunk->plan->levels[level];
    return interval_of(chunk, own->cuts[0], own->cuts[own->segments]);
}

static void publish(struct coll_run *run, int hop, struct member_list readers)
{
    hop_publish(run, hop, run->slots->reserved_line);
    if (unlikely(slots_may_have_sleepers(run->slots)))
        hop_wake(run->slots, readers);
    run->position.phase = hop + 1;
}

static bool publish_input(struct coll_run *run, const struct chunk *chunk)
{
    int64_t bytes = chunk->count * chunk->element;
    char *room = slots_reserve_bulk(run, bytes);
    if (!room)
        return false;
    const char *input = address_plus(run->reduction.input, chunk->offset);
    struct interval own = own_slice(chunk, 0);
    int64_t end = own.start + own.length;
    copy_any_near(room + end, input + end, bytes - end);
    copy_any_near(room, input, own.start);
    publish(run, 0, chunk->plan->levels[0].readers);
    return true;
}

/* The way up. `leaves` has the rooms of the level's sources. */

static void fold_inputs(const struct coll_run *run, const struct chunk *chunk)
{
    const struct slicing_level *own = chunk->plan->levels;
    const char **leaves = run->slots->leaves;
    struct interval slice = own_slice(chunk, 0);
    leaves[own->own_part] = address_plus(run->reduction.input, chunk->offset);
    for (int part = 0; part < own->parts; part++)
        leaves[part] += slice.start;
    prefetch_leaves(leaves, own->parts, own->own_part, slice.length);
    reduction_fold(&run->reduction, slots_reserved_room(run->slots) + slice.start, leaves,
                   own->parts, slice.length / chunk->element);
}

/* The part of the level's block that the result goes down to, or every part. */
static struct rank_range parts_wanting(const struct coll_run *run, const struct chunk *chunk,
                                       int level)
{
    const struct widths *widths = &chunk->plan->widths;
    if (run->call->kind == COLL_ALLREDUCE)
        return (struct rank_range){0, chunk->plan->levels[level].parts};
    return (struct rank_range){run->call->root % widths->of[level] / widths->of[level - 1], 1};
}

/* Each rank starts with its own part, so that they write to different ones. */
static void push(const char *const *rooms, struct rank_range parts, int own_part, int64_t offset,
                 const char *from, int64_t bytes)
{
    for (int i = 0, turn = own_part % parts.count; i < parts.count; i++) {
        char *to = (char *)rooms[parts.first + turn] + offset;
        if (to != from)
            copy_any_near(to, from, bytes);
        turn = turn + 1 < parts.count ? turn + 1 : 0;
    }
}

static void fold_segment(const struct coll_run *run, const struct chunk *chunk, int level,
                         const char *const *rooms, struct interval segment)
{
    const struct slicing_level *own = &chunk->plan->levels[level];
    bool turns_back =
        level + 1 == chunk->plan->widths.count && run->call->kind != COLL_REDUCE_SCATTER;
    _Alignas(CACHE_LINE) char tile[REDUCTION_TILE_BYTES];
    int64_t per_tile = REDUCTION_TILE_BYTES / chunk->element * chunk->element;
    for (int64_t at = segment.start, end = at + segment.length; at < end; at += per_tile) {
        int64_t bytes = min64(per_tile, end - at);
        const char *leaves[MOST_PARTS];
        for (int i = 0; i < own->parts; i++)
            leaves[i] = rooms[i] + at;
        prefetch_leaves(leaves, own->parts, own->own_part, bytes);
        reduction_fold(&run->reduction, tile, leaves, own->parts, bytes / chunk->element);
        if (turns_back)
            push(rooms, parts_wanting(run, chunk, level), own->own_part, at, tile, bytes);
        else
            copy_any_near(slots_reserved_room(run->slots) + at, tile, bytes);
    }
}

static void fold_values(const struct coll_run *run, const struct chunk *chunk, int level)
{
    const struct slicing_level *own = &chunk->plan->levels[level];
    for (int i = 0; own->parts > 1 && i < own->segments; i++)
        fold_segment(run, chunk, level, run->slots->leaves + (ptrdiff_t)i * own->parts,
                     interval_of(chunk, own->cuts[i], own->cuts[i + 1]));
}

/* Hops 0 to the last level. After them this rank has heard from all. */
static bool go_up(struct coll_run *run, const struct chunk *chunk)
{
    const struct slicing_plan *plan = chunk->plan;
    for (int level = run->position.phase - 1; level < plan->widths.count; level++) {
        const struct slicing_level *own = &plan->levels[level];
        if (!hop_collect(run, level, own->sources))
            return false;
        if (likely(!run->error) && level == 0)
            fold_inputs(run, chunk);
        else if (likely(!run->error))
            fold_values(run, chunk, level);
        publish(run, level + 1,
                level + 1 < plan->widths.count           ? own[1].readers
                : run->call->kind == COLL_REDUCE_SCATTER ? plan->holders
                                                         : own->sources);
    }
    return true;
}

/* The way down. */

static void pass_down(const struct coll_run *run, const struct chunk *chunk, int level)
{
    const struct slicing_level *own = &chunk->plan->levels[level];
    for (int i = 0; i < own->segments; i++) {
        struct interval segment = interval_of(chunk, own->cuts[i], own->cuts[i + 1]);
        const char *rooms[MOST_PARTS];
        for (int part = 0; part < own->parts; part++)
            rooms[part] =
                hop_payload_of(run->slots, level, own->sources.ranks[i * own->parts + part]);
        push(rooms, parts_wanting(run, chunk, level), own->own_part, segment.start,
             slots_reserved_room(run->slots) + segment.start, segment.length);
    }
}

static bool wants_result(const struct coll_run *run)
{
    return run->call->kind == COLL_ALLREDUCE || run->call->root == run->slots->rank;
}

/* Also brings the slice into this L3, for the rest of the block to find it there. */
static void take_own_slice(const struct coll_run *run, const struct chunk *chunk)
{
    struct interval slice = own_slice(chunk, 0);
    const char *from = slots_reserved_room(run->slots) + slice.start;
    if (wants_result(run))
        copy_any(address_plus(run->reduction.output, chunk->offset + slice.start), from,
                 slice.length);
    else
        for (int64_t at = 0; at < slice.length; at += CACHE_LINE)
            prefetch(from + at);
}

static void take_other_slices(const struct coll_run *run, const struct chunk *chunk)
{
    const struct slicing_level *own = chunk->plan->levels;
    char *output = address_plus(run->reduction.output, chunk->offset);
    for (int turn = 1, i = own->own_part; turn < own->parts; turn++) {
        i = i + 1 < own->parts ? i + 1 : 0;
        struct interval slice = interval_of(chunk, own->reader_cuts[i], own->reader_cuts[i + 1]);
        copy_any(output + slice.start, run->slots->leaves[i] + slice.start, slice.length);
    }
}

/* Whether the result comes down to this rank's part of the level's block. */
static bool is_on_the_way(const struct coll_run *run, const struct chunk *chunk, int level)
{
    return run->call->kind == COLL_ALLREDUCE ||
           (run->slots->rank ^ run->call->root) < width_below(&chunk->plan->widths, level);
}

static bool go_down(struct coll_run *run, const struct chunk *chunk)
{
    const struct slicing_plan *plan = chunk->plan;
    for (int hop = run->position.phase - 1;; hop++) {
        int level = 2 * plan->widths.count - 1 - hop;
        if (!is_on_the_way(run, chunk, level))
            return true;
        if (!hop_collect(run, hop, plan->levels[level].readers))
            return false;
        if (level == 0)
            break;
        if (level > 1)
            pass_down(run, chunk, level - 1);
        publish(run, hop + 1, plan->levels[level - 1].sources);
        if (level == 1)
            take_own_slice(run, chunk);
    }
    if (plan->widths.count == 1)
        take_own_slice(run, chunk);
    take_other_slices(run, chunk);
    return true;
}

/* The first position from which slices start after the byte. */
static fraction position_after(const struct chunk *chunk, int64_t offset)
{
    int64_t line = offset / (chunk->per_line * chunk->element);
    return (fraction)((((line + 1) << WHOLE_VECTOR_BITS) + chunk->lines - 1) / chunk->lines);
}

static bool take_share(struct coll_run *run, const struct chunk *chunk)
{
    const struct slots *slots = run->slots;
    int64_t start = collective_share_start(run->call, slots->rank) * chunk->element - chunk->offset;
    int64_t end = min64(start + run->call->receive.first.bytes, chunk->count * chunk->element);
    if (max64(start, 0) >= end)
        return true;
    int first = slice_at(position_after(chunk, max64(start, 0)) - 1, slots->size);
    int count = slice_at(position_after(chunk, end - 1) - 1, slots->size) + 1 - first;
    if (!hop_collect(run, chunk->plan->widths.count,
                     (struct member_list){count, chunk->plan->holders.ranks + first}))
        return false;
    for (int i = 0; i < count; i++) {
        struct interval slice = interval_of(chunk, slice_start(first + i, slots->size),
                                            slice_start(first + i + 1, slots->size));
        reduction_deliver(&run->reduction, slots->leaves[i] + slice.start,
                          chunk->offset + slice.start, slice.length / chunk->element);
    }
    return true;
}

static bool reduce_chunk(struct coll_run *run, int64_t offset, int64_t count)
{
    struct chunk chunk = chunk_at(run, offset, count);
    if ((run->position.phase == 0 && !publish_input(run, &chunk)) || !go_up(run, &chunk))
        return false;
    bool scatters = run->call->kind == COLL_REDUCE_SCATTER;
    if (likely(!run->error) && !(scatters ? take_share(run, &chunk) : go_down(run, &chunk)))
        return false;
    hops_finish(run, run->position.phase);
    return true;
}

bool hierarchical_reduce(struct coll_run *run)
{
    return slots_reduce_in_chunks(run, reduce_chunk);
}
