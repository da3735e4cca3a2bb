#include "datatype/shape.h"

static int64_t difference(struct shape *shape, int64_t a, int64_t b)
{
    int64_t result;
    if (likely(!__builtin_sub_overflow(a, b, &result)))
        return result;
    shape->error = MPI_ERR_ARG;
    return 0;
}

struct shape shape_of_basic(int64_t size, int alignment)
{
    return (struct shape){.strip = strip_run(0, size),
                          .size = size,
                          .ub = size,
                          .true_ub = size,
                          .alignment = alignment,
                          .ascending = true,
                          .disjoint = true};
}

static struct shape empty_shape(void)
{
    return shape_of_basic(0, 1);
}

struct shape shape_of_marker(enum marker marker)
{
    struct shape shape = empty_shape();
    shape.marks = marker;
    return shape;
}

static bool has_bounds(const struct shape *shape)
{
    return shape->marks || shape->size > 0;
}

void shape_share(struct shape *shape, const struct shape *original)
{
    *shape = *original;
    strip_share(&original->strip);
}

inline void shape_spread(struct shape *shape, const struct spread *spread)
{
    if (has_bounds(shape)) {
        shape->lb = shape_sum(shape, shape->lb, spread->lowest);
        shape->ub = shape_sum(shape, shape->ub, spread->highest);
    }
    if (shape->size == 0)
        return;
    if (spread->count > 1) {
        shape->ascending &=
            spread->least_step >= difference(shape, shape->last_entry, shape->true_lb);
        shape->disjoint &= spread->least_step >= difference(shape, shape->true_ub, shape->true_lb);
    }
    shape->true_lb = shape_sum(shape, shape->true_lb, spread->lowest);
    shape->true_ub = shape_sum(shape, shape->true_ub, spread->highest);
    shape_sum(shape, shape->strip.displacement, spread->lowest); /* those of copies have to fit */
    shape_sum(shape, shape->strip.displacement, spread->highest);
    shape->last_entry = shape_sum(shape, shape->last_entry, spread->last);
    shape->size = shape_product(shape, shape->size, spread->count);
}

static void spread_evenly(struct shape *shape, int64_t first, int64_t count, int64_t stride)
{
    int64_t last = shape_sum(shape, first, shape_product(shape, count - 1, stride));
    shape_spread(shape,
                 &(struct spread){count, min64(first, last), max64(first, last), last, stride});
}

void shape_repeat(struct shape *shape, int64_t count, int64_t stride)
{
    if (count == 0) {
        strip_release(&shape->strip);
        *shape = empty_shape();
    }
    if (count == 1 || !has_bounds(shape))
        return;
    spread_evenly(shape, 0, count, stride);
    if (!shape->error)
        strip_repeat(&shape->strip, count, stride);
}

void shape_shift(struct shape *shape, int64_t displacement)
{
    shape_spread(shape, &(struct spread){1, displacement, displacement, displacement, 0});
    if (shape->size > 0)
        shape->strip.displacement = shape_sum(shape, shape->strip.displacement, displacement);
}

void shape_resize(struct shape *shape, int64_t lb, int64_t extent)
{
    shape->lb = lb;
    shape->ub = shape_sum(shape, lb, extent);
    shape->marks = MARKS_LB | MARKS_UB;
}

void shape_pad(struct shape *shape, int alignment)
{
    difference(shape, shape->true_ub, shape->true_lb); /* the true extent has to fit */
    if (!(shape->marks & MARKS_UB)) {
        int64_t excess = difference(shape, shape->ub, shape->lb) % alignment;
        shape->ub = shape_sum(shape, shape->ub, excess ? alignment - excess : 0);
    }
    difference(shape, shape->ub, shape->lb); /* the extent has to fit too */
}

void shape_list_start(struct shape_list *list, struct shape *joined, int64_t room)
{
    list->joined = joined;
    *joined = empty_shape();
    list->strips = strip_list_start(room);
    if (!list->strips.layout)
        joined->error = MPI_ERR_NO_MEM;
}

/* Of two bounds, a marked one wins over a plain one, and otherwise the outer one. */
static void join_bounds(struct shape *all, const struct shape *next)
{
    int replaced = has_bounds(all) ? next->marks & ~all->marks : MARKS_LB | MARKS_UB;
    int kept = all->marks & ~next->marks;
    if (!(kept & MARKS_LB))
        all->lb = replaced & MARKS_LB ? next->lb : min64(all->lb, next->lb);
    if (!(kept & MARKS_UB))
        all->ub = replaced & MARKS_UB ? next->ub : max64(all->ub, next->ub);
    all->marks |= next->marks;
}

static void join_entries(struct shape *all, const struct shape *next)
{
    bool first = all->size == 0;
    all->ascending &= next->ascending && (first || next->true_lb >= all->last_entry);
    all->disjoint &= next->disjoint && (first || next->true_lb >= all->true_ub);
    all->true_lb = first ? next->true_lb : min64(all->true_lb, next->true_lb);
    all->true_ub = first ? next->true_ub : max64(all->true_ub, next->true_ub);
    all->last_entry = next->last_entry;
    all->alignment = (int)max64(all->alignment, next->alignment);
    all->size = shape_sum(all, all->size, next->size);
}

/* Lists can have millions of blocks, so the steps are inlined, and the block stays in registers. */
__attribute__((flatten)) void shape_list_add(struct shape_list *list, const struct shape *element,
                                             int64_t extent, int64_t length, int64_t displacement)
{
    struct shape block = *element, *all = list->joined;
    spread_evenly(&block, displacement, length, extent);
    if (unlikely(block.error))
        all->error = block.error;
    if (has_bounds(&block))
        join_bounds(all, &block);
    if (block.size > 0)
        join_entries(all, &block);
    if (block.size > 0 && !all->error)
        strip_list_add_copies(&list->strips, &element->strip, length, extent, displacement);
}

void shape_list_finish(struct shape_list *list)
{
    if (list->strips.layout)
        strip_list_finish(list->strips, &list->joined->strip);
}
