/* How the reductions on dedicated cores group the ranks.
 *
 * A *block* is an aligned range of ranks whose width is a power of two, cut short at the last rank.
 * Its value is a node of the rank tree (see reduction.h). Each *level* joins the blocks of the
 * level below, its *parts*, into wider ones. With 27 ranks and widths 8 and 32:
 *
 *     level 0:   0-7   8-15   16-23   24-26          level 1:   0-26
 *
 * Placement decides only the widths, so it cannot change a result. */
#ifndef HEARTH_COLL_LEVELS_H
#define HEARTH_COLL_LEVELS_H

#include "base/compiler.h"

enum { MOST_LEVELS = 4, MOST_PARTS = 16, LEVELS_MOST_RANKS = 8 * 16 * 16 * 16 };

/* A slice is no longer than those of the parts, and all but the last part are cut alike. */
enum { MOST_SEGMENTS = 3, MOST_SOURCES = MOST_SEGMENTS * MOST_PARTS };

struct member_list {
    int count;
    const int *ranks;
};

/* The last level's block is everyone. */
struct widths {
    int count;
    int of[MOST_LEVELS];
};

static inline int width_below(const struct widths *widths, int level)
{
    return level ? widths->of[level - 1] : 1;
}

/* For a latency: as few levels as can be. */
struct widths widths_for_latency(int size);
/* For a bandwidth: values are combined within an L3 before they leave it, and flags have few
 * readers. */
struct widths widths_for_bandwidth(int size, int ranks_per_l3);

/* For recursive doubling, in which every member of a block has the block's whole value. */
struct doubling_plan {
    struct widths widths;
    struct doubling_level {
        int own_part;
        struct member_list sources; /* a member of each part; this rank for its own */
        struct member_list readers; /* who has this rank as a source */
    } levels[MOST_LEVELS];
    int ranks[]; /* of the lists */
};

/* A position in a vector, as a fraction of WHOLE_VECTOR. */
typedef uint32_t fraction;
enum { WHOLE_VECTOR_BITS = 30, WHOLE_VECTOR = 1 << WHOLE_VECTOR_BITS };

/* For the hierarchical algorithm, in which each member of a block has an equal *slice* of the
 * block's value. A member's slice lies within or near its slice of the level below. */
struct slicing_plan {
    struct widths widths;
    struct slicing_level {
        int parts, own_part;
        /* This rank's slice is cut into *segments*, within which each part's value has one holder.
         * Segment i goes from cuts[i] to cuts[i + 1], and has the sources from i * parts on. */
        int segments;
        const fraction *cuts;
        struct member_list sources;
        /* Who has this rank as a source. Reader i's slice starts at reader_cuts[i]. */
        struct member_list readers;
        const fraction *reader_cuts;
    } levels[MOST_LEVELS];
    struct member_list holders; /* everyone, in the order of their slices of the result */
};

/* The first is released with free(). */
struct doubling_plan *doubling_plan_create(struct widths widths, int size, int rank);
struct slicing_plan *slicing_plan_create(struct widths widths, int size, int rank);
void slicing_plan_destroy(struct slicing_plan *plan);

/* Where slice `index` of `count` starts. */
static inline fraction slice_start(int index, int count)
{
    return (fraction)(((uint64_t)index << WHOLE_VECTOR_BITS) / count);
}

/* The slice, of `count`, that has the position. */
static inline int slice_at(fraction position, int count)
{
    return (int)((((uint64_t)position + 1) * count - 1) >> WHOLE_VECTOR_BITS);
}

#endif
