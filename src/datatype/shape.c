#include "datatype/shape.h"

#include <mpi.h>
#include <stdlib.h>

int64_t shape_sum(struct shape *shape, int64_t a, int64_t b)
{
    int64_t sum;
    if (!__builtin_add_overflow(a, b, &sum))
        return sum;
    shape->error = MPI_ERR_ARG;
    return 0;
}

int64_t shape_product(struct shape *shape, int64_t a, int64_t b)
{
    int64_t product;
    if (!__builtin_mul_overflow(a, b, &product))
        return product;
    shape->error = MPI_ERR_ARG;
    return 0;
}

static int64_t difference(struct shape *shape, int64_t a, int64_t b)
{
    return shape_sum(shape, a, shape_product(shape, b, -1));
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

struct shape shape_share(const struct shape *shape)
{
    struct shape copy = *shape;
    copy.strip = strip_share(&shape->strip);
    return copy;
}

/* Moves the lower bounds by one amount and the upper bounds by another. */
static void move_bounds(struct shape *shape, int64_t lower, int64_t upper)
{
    if (has_bounds(shape)) {
        shape->lb = shape_sum(shape, shape->lb, lower);
        shape->ub = shape_sum(shape, shape->ub, upper);
    }
    if (shape->size > 0) {
        shape->true_lb = shape_sum(shape, shape->true_lb, lower);
        shape->true_ub = shape_sum(shape, shape->true_ub, upper);
    }
}

struct shape shape_repeat(struct shape shape, int64_t count, int64_t stride)
{
    if (count == 0) {
        strip_release(&shape.strip);
        return empty_shape();
    }
    if (count == 1 || !has_bounds(&shape))
        return shape;
    int64_t reach = shape_product(&shape, count - 1, stride);
    if (shape.size > 0) {
        int64_t second = shape_sum(&shape, shape.true_lb, stride);
        shape.ascending &= second >= shape.last_entry;
        shape.disjoint &= second >= shape.true_ub;
        shape.last_entry = shape_sum(&shape, shape.last_entry, reach);
    }
    move_bounds(&shape, min64(reach, 0), max64(reach, 0));
    shape.size = shape_product(&shape, shape.size, count);
    if (!shape.error)
        shape.strip = strip_repeat(shape.strip, count, stride);
    return shape;
}

struct shape shape_shift(struct shape shape, int64_t displacement)
{
    move_bounds(&shape, displacement, displacement);
    if (shape.size > 0) {
        shape.last_entry = shape_sum(&shape, shape.last_entry, displacement);
        shape.strip.displacement = shape_sum(&shape, shape.strip.displacement, displacement);
    }
    return shape;
}

struct shape shape_resize(struct shape shape, int64_t lb, int64_t extent)
{
    shape.lb = lb;
    shape.ub = shape_sum(&shape, lb, extent);
    shape.marks = MARKS_LB | MARKS_UB;
    return shape;
}

struct shape shape_pad(struct shape shape, int alignment)
{
    difference(&shape, shape.true_ub, shape.true_lb); /* the true extent has to fit */
    if (!(shape.marks & MARKS_UB)) {
        int64_t excess = difference(&shape, shape.ub, shape.lb) % alignment;
        shape.ub = shape_sum(&shape, shape.ub, excess ? alignment - excess : 0);
    }
    difference(&shape, shape.ub, shape.lb); /* the extent has to fit too */
    return shape;
}

struct shape_list shape_list_start(int64_t room)
{
    struct shape_list list = {empty_shape(), reallocarray(NULL, room + 1, sizeof *list.strips), 0};
    if (!list.strips)
        list.joined.error = MPI_ERR_NO_MEM;
    return list;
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

void shape_list_add(struct shape_list *list, struct shape shape)
{
    if (shape.error)
        list->joined.error = shape.error;
    if (has_bounds(&shape))
        join_bounds(&list->joined, &shape);
    if (shape.size > 0)
        join_entries(&list->joined, &shape);
    if (shape.size > 0 && !list->joined.error)
        list->strips[list->length++] = shape.strip;
    else
        strip_release(&shape.strip);
}

/* Lists can have millions of blocks, so the steps are inlined, and the shape stays in registers. */
__attribute__((flatten)) void shape_list_add_block(struct shape_list *list,
                                                   const struct shape *element, int64_t extent,
                                                   int64_t length, int64_t displacement)
{
    shape_list_add(list,
                   shape_shift(shape_repeat(shape_share(element), length, extent), displacement));
}

struct shape shape_list_finish(struct shape_list *list)
{
    if (!strip_join(list->strips, list->length, &list->joined.strip))
        list->joined.error = MPI_ERR_NO_MEM;
    free(list->strips);
    return list->joined;
}
