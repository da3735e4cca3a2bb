#include "coll/levels.h"

#include "base/memory.h"

#include <stdlib.h>

enum { LEAST_L3 = 4, FEW_PARTS = 8 };

struct block {
    int first, size;
};

static struct block block_of(int rank, int width, int size)
{
    int first = rank & -width;
    return (struct block){first, (int)min64(width, size - first)};
}

/* Adds as few levels of up to `most_parts` as reach `ranks`, with about equally many parts. */
static void widen_to(struct widths *widths, int ranks, int most_parts)
{
    int bits = ceil_log2(width_below(widths, widths->count)), most_bits = ceil_log2(most_parts);
    for (int left; (left = ceil_log2(ranks) - bits) > 0;) {
        bits += left / ((left + most_bits - 1) / most_bits);
        widths->of[widths->count++] = 1 << bits;
    }
}

struct widths widths_for_latency(int size)
{
    struct widths widths = {0};
    widen_to(&widths, size, MOST_PARTS);
    return widths;
}

struct widths widths_for_bandwidth(int size, int ranks_per_l3)
{
    struct widths widths = {0};
    bool is_vast = size > FEW_PARTS * FEW_PARTS * FEW_PARTS * LEAST_L3;
    int first =
        ranks_per_l3 >= LEAST_L3 && ranks_per_l3 < FEW_PARTS && !is_vast ? LEAST_L3 : FEW_PARTS;
    widen_to(&widths, (int)min64(size, first), first);
    widen_to(&widths, size, is_vast ? MOST_PARTS : FEW_PARTS);
    return widths;
}

/* Recursive doubling. All the members of a first-level block read the same sources, so that a line
 * enters their L3 once. Different blocks read different ones, so that a line has few readers. */

static int doubling_source(const struct widths *widths, int level, int size, int reader, int part)
{
    int below = width_below(widths, level), first = reader & -widths->of[level];
    struct block block = block_of(first + part * below, below, size);
    if (reader >= block.first && reader < block.first + block.size)
        return reader;
    return block.first + (reader - first) / widths->of[0] % block.size;
}

struct doubling_plan *doubling_plan_create(struct widths widths, int size, int rank)
{
    struct doubling_plan *plan =
        memory_zeroed(1, sizeof *plan + (size_t)widths.count * (MOST_PARTS + size) * sizeof(int));
    plan->widths = widths;
    int *next = plan->ranks;
    for (int level = 0; level < widths.count; level++) {
        struct doubling_level *own = &plan->levels[level];
        struct block block = block_of(rank, widths.of[level], size);
        int below = width_below(&widths, level);
        own->own_part = (rank - block.first) / below;
        own->sources = (struct member_list){(block.size + below - 1) / below, next};
        for (int part = 0; part < own->sources.count; part++)
            *next++ = doubling_source(&widths, level, size, rank, part);
        own->readers.ranks = next;
        for (int reader = block.first; reader < block.first + block.size; reader++)
            if (reader != rank &&
                doubling_source(&widths, level, size, reader, own->own_part) == rank)
                *next++ = reader;
        own->readers.count = (int)(next - own->readers.ranks);
    }
    return plan;
}

/* Slices. An *order* has the members of each block in the order of their slices. */

struct placed_rank {
    fraction middle; /* of its slice of the level below */
    int rank;
};

static int compare_placed(const void *one, const void *other)
{
    const struct placed_rank *a = one, *b = other;
    return a->middle != b->middle ? (a->middle < b->middle ? -1 : 1) : a->rank - b->rank;
}

static int *order_above(const int *below, int below_width, int width, int size)
{
    struct placed_rank *placed = memory_zeroed(size, sizeof *placed);
    for (int i = 0; i < size; i++) {
        struct block part = block_of(i, below_width, size);
        placed[i] =
            (struct placed_rank){slice_start(2 * (i - part.first) + 1, 2 * part.size), below[i]};
    }
    for (int first = 0; first < size; first += width)
        qsort(placed + first, block_of(first, width, size).size, sizeof *placed, compare_placed);
    int *order = memory_zeroed(size, sizeof *order);
    for (int i = 0; i < size; i++)
        order[i] = placed[i].rank;
    free(placed);
    return order;
}

struct span {
    fraction from, to;
};

static struct span slice_of(const int *order, struct block block, int rank)
{
    int index = 0;
    while (order[block.first + index] != rank)
        index++;
    return (struct span){slice_start(index, block.size), slice_start(index + 1, block.size)};
}

static void list_sources(struct slicing_level *level, struct span slice, struct block block,
                         const int *below, int below_width)
{
    fraction *cuts = memory_zeroed(MOST_SEGMENTS + 1, sizeof *cuts);
    int *sources = memory_zeroed((size_t)MOST_SEGMENTS * level->parts, sizeof *sources), count = 0;
    for (cuts[0] = slice.from; cuts[level->segments] < slice.to; level->segments++) {
        fraction from = cuts[level->segments], to = slice.to;
        for (int i = 0; i < level->parts; i++) {
            struct block part =
                block_of(block.first + i * below_width, below_width, block.first + block.size);
            int index = slice_at(from, part.size);
            sources[count++] = below[part.first + index];
            to = (fraction)min64(to, slice_start(index + 1, part.size));
        }
        cuts[level->segments + 1] = to;
    }
    level->cuts = cuts;
    level->sources = (struct member_list){count, sources};
}

static void list_readers(struct slicing_level *level, struct span held, struct block block,
                         const int *order)
{
    int first = slice_at(held.from, block.size);
    int count = slice_at(held.to - 1, block.size) + 1 - first;
    fraction *cuts = memory_zeroed(count + 1, sizeof *cuts);
    for (int i = 0; i <= count; i++)
        cuts[i] = slice_start(first + i, block.size);
    level->reader_cuts = cuts;
    level->readers = (struct member_list){
        count, memory_copy(order + block.first + first, count * sizeof *order)};
}

struct slicing_plan *slicing_plan_create(struct widths widths, int size, int rank)
{
    struct slicing_plan *plan = memory_zeroed(1, sizeof *plan);
    plan->widths = widths;
    int *below = memory_zeroed(size, sizeof *below);
    for (int i = 0; i < size; i++)
        below[i] = i;
    for (int i = 0; i < widths.count; i++) {
        struct slicing_level *level = &plan->levels[i];
        int below_width = width_below(&widths, i);
        int *order = order_above(below, below_width, widths.of[i], size);
        struct block block = block_of(rank, widths.of[i], size);
        level->parts = (block.size + below_width - 1) / below_width;
        level->own_part = (rank - block.first) / below_width;
        list_sources(level, slice_of(order, block, rank), block, below, below_width);
        list_readers(level, slice_of(below, block_of(rank, below_width, size), rank), block, order);
        free(below);
        below = order;
    }
    plan->holders = (struct member_list){size, below};
    return plan;
}

void slicing_plan_destroy(struct slicing_plan *plan)
{
    if (!plan)
        return;
    for (struct slicing_level *level = plan->levels; level < plan->levels + plan->widths.count;
         level++) {
        free((void *)level->cuts);
        free((void *)level->sources.ranks);
        free((void *)level->reader_cuts);
        free((void *)level->readers.ranks);
    }
    free((void *)plan->holders.ranks);
    free(plan);
}
