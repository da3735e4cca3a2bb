/* Both kinds are built from the fastest-varying dimension outwards. After each step the shape has
 * the extent of a whole row, plane, ... of the array, and is the element of the next step. */
#include "datatype/array.h"

#include "base/error.h"
#include "datatype/recipe.h"

#include <inttypes.h>

static int check_order(int64_t order)
{
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "order is %" PRId64 "; pass MPI_ORDER_C or MPI_ORDER_FORTRAN",
                    order);
    return MPI_SUCCESS;
}

static int dimension_at(int step, int dimensions, int64_t order)
{
    return order == MPI_ORDER_FORTRAN ? step : dimensions - 1 - step;
}

static int64_t extent_of(const struct shape *shape)
{
    return shape->ub - shape->lb;
}

/* Replaces an element by `count` of them, from the one at `start` on, in a row of `length`. */
static void slice(struct shape *shape, int64_t start, int64_t count, int64_t length)
{
    int64_t extent = extent_of(shape);
    shape_repeat(shape, count, extent);
    shape_shift(shape, shape_product(shape, start, extent));
    shape_resize(shape, 0, shape_product(shape, length, extent));
}

int subarray_shape(const int64_t *numbers, const struct datatype *old, struct shape *shape)
{
    int dimensions = (int)numbers[0];
    const int64_t *sizes = numbers + 1, *subsizes = sizes + dimensions,
                  *starts = subsizes + dimensions;
    int64_t order = starts[dimensions];
    TRY(check_order(order));
    for (int d = 0; d < dimensions; d++)
        if (sizes[d] < 0 || subsizes[d] < 0 || starts[d] < 0 || starts[d] > sizes[d] - subsizes[d])
            return fail(MPI_ERR_ARG,
                        "dimension %d has size %" PRId64 ", subsize %" PRId64 " and start %" PRId64
                        "; the subarray must lie within the array",
                        d, sizes[d], subsizes[d], starts[d]);
    shape_share(shape, &old->shape);
    for (int step = 0; step < dimensions && !shape->error; step++) {
        int d = dimension_at(step, dimensions, order);
        slice(shape, starts[d], subsizes[d], sizes[d]);
    }
    return MPI_SUCCESS;
}

/* One dimension of a distributed array. Every distribution is a cyclic one with some block. */
struct array_axis {
    int64_t length, distribution, argument, processes;
    bool by_default; /* the argument is no block size */
};

static int64_t even_share(struct array_axis axis)
{
    return axis.length / axis.processes + (axis.length % axis.processes != 0);
}

static int check_axis(int d, struct array_axis axis)
{
    if (axis.length < 0 || axis.processes < 1)
        return fail(MPI_ERR_ARG,
                    "dimension %d has gsize %" PRId64 " and psize %" PRId64
                    "; gsize must not be negative, and psize must be positive",
                    d, axis.length, axis.processes);
    if (axis.distribution == MPI_DISTRIBUTE_NONE)
        return MPI_SUCCESS;
    if (axis.distribution != MPI_DISTRIBUTE_BLOCK && axis.distribution != MPI_DISTRIBUTE_CYCLIC)
        return fail(MPI_ERR_ARG,
                    "array_of_distribs[%d] is %" PRId64
                    "; pass MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE",
                    d, axis.distribution);
    int64_t least = axis.distribution == MPI_DISTRIBUTE_BLOCK ? max64(even_share(axis), 1) : 1;
    if (!axis.by_default && axis.argument < least)
        return fail(MPI_ERR_ARG,
                    "array_of_dargs[%d] is %" PRId64 "; pass at least %" PRId64
                    ", or MPI_DISTRIBUTE_DFLT_DARG",
                    d, axis.argument, least);
    return MPI_SUCCESS;
}

static int64_t block_length(struct array_axis axis)
{
    if (axis.distribution == MPI_DISTRIBUTE_NONE)
        return max64(axis.length, 1);
    if (!axis.by_default)
        return axis.argument;
    return axis.distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : max64(even_share(axis), 1);
}

/* Adds `count` blocks of `length` elements, one in every `period`, from the one at `start` on. */
static void add_blocks(struct shape_list *list, const struct shape *element, int64_t start,
                       int64_t length, int64_t count, int64_t period)
{
    struct shape block;
    shape_share(&block, element);
    shape_repeat(&block, length, extent_of(element));
    int64_t stride = shape_product(&block, period, extent_of(element));
    int64_t displacement = shape_product(&block, start, extent_of(element));
    shape_list_add(list, &block, stride, count, displacement);
    strip_release(&block.strip);
}

/* Replaces an element by the part of a row that is dealt to the process at `place`: whole blocks,
 * then perhaps a short one. */
static void deal(struct shape *shape, struct array_axis axis, int64_t place)
{
    int64_t block = block_length(axis), blocks = axis.length / block;
    int64_t mine = blocks / axis.processes + (place < blocks % axis.processes);
    struct shape element = *shape;
    struct shape_list list;
    shape_list_start(&list, shape, 2);
    if (mine > 0)
        add_blocks(&list, &element, place * block, block, mine,
                   mine > 1 ? axis.processes * block : 0);
    if (place == blocks % axis.processes)
        add_blocks(&list, &element, blocks * block, axis.length % block, 1, 0);
    shape_list_finish(&list);
    shape_resize(shape, 0, shape_product(shape, axis.length, extent_of(&element)));
    strip_release(&element.strip);
}

/* numbers: size, rank, dimensions, four arrays, order */
static struct array_axis axis_at(const int64_t *numbers, int d)
{
    const int64_t *at = numbers + 3 + d, dimensions = numbers[2];
    int64_t argument = at[2 * dimensions];
    return (struct array_axis){at[0], at[dimensions],
                               argument == DARG_LITERAL_DEFAULT ? MPI_DISTRIBUTE_DFLT_DARG
                                                                : argument,
                               at[3 * dimensions], argument == MPI_DISTRIBUTE_DFLT_DARG};
}

static int check_grid(const int64_t *numbers)
{
    int64_t size = numbers[0], rank = numbers[1], grid = 1;
    if (size < 1 || rank < 0 || rank >= size)
        return fail(MPI_ERR_ARG,
                    "rank is %" PRId64 " and size is %" PRId64
                    "; the rank must be from 0 to size - 1",
                    rank, size);
    for (int d = 0; d < numbers[2]; d++) {
        TRY(check_axis(d, axis_at(numbers, d)));
        grid = min64(grid * axis_at(numbers, d).processes, size + 1);
    }
    if (grid != size)
        return fail(MPI_ERR_ARG,
                    "the product of array_of_psizes must equal size, which is %" PRId64, size);
    return MPI_SUCCESS;
}

int darray_shape(const int64_t *numbers, const struct datatype *old, struct shape *shape)
{
    int dimensions = (int)numbers[2];
    int64_t size = numbers[0], rank = numbers[1], order = numbers[3 + 4 * numbers[2]];
    TRY(check_order(order));
    TRY(check_grid(numbers));
    shape_share(shape, &old->shape);
    int64_t done = 1; /* processes in the grid of the dimensions so far */
    for (int step = 0; step < dimensions && !shape->error; step++) {
        struct array_axis axis = axis_at(numbers, dimension_at(step, dimensions, order));
        /* The grid of processes is in row-major order, whatever the array's order is. */
        int64_t rank_step = order == MPI_ORDER_C ? done : size / (done * axis.processes);
        deal(shape, axis, rank / rank_step % axis.processes);
        done *= axis.processes;
    }
    return MPI_SUCCESS;
}
