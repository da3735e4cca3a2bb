/* What each constructor means, as steps on shapes. */
#include "datatype/recipe.h"

#include "base/error.h"
#include "base/own_abi.h"
#include "datatype/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int recipe_new(int combiner, int64_t number_count, int64_t type_count, struct recipe **recipe)
{
    __uint128_t bytes = sizeof **recipe + (__uint128_t)number_count * sizeof(int64_t) +
                        (__uint128_t)type_count * (sizeof(struct datatype *) + sizeof(struct term));
    struct recipe *made = bytes < PTRDIFF_MAX ? malloc((size_t)bytes) : NULL;
    if (!made)
        return fail(MPI_ERR_NO_MEM,
                    "no memory to describe a datatype by %" PRId64 " numbers; use fewer blocks",
                    number_count);
    *made = (struct recipe){combiner, false, number_count, type_count,
                            (struct datatype **)(made->numbers + number_count)};
    *recipe = made;
    return MPI_SUCCESS;
}

int recipe_copy(const struct recipe *recipe, struct recipe **copy)
{
    TRY(recipe_new(recipe->combiner, recipe->number_count, recipe->type_count, copy));
    (*copy)->large = recipe->large;
    memcpy((*copy)->numbers, recipe->numbers, recipe->number_count * sizeof *recipe->numbers);
    memcpy((*copy)->types, recipe->types, recipe->type_count * sizeof *recipe->types);
    return MPI_SUCCESS;
}

static struct shape block_of(const struct datatype *type, int64_t length)
{
    return shape_repeat(shape_share(&type->shape), length, type->extent);
}

/* numbers: count, block length, stride */
static struct shape vector_shape(const int64_t *numbers, const struct datatype *old, int64_t unit)
{
    struct shape block = block_of(old, numbers[1]);
    int64_t stride = numbers[0] > 1 && numbers[1] > 0 ? shape_product(&block, numbers[2], unit) : 0;
    return shape_repeat(block, numbers[0], stride);
}

/* To MPICH the bounds of a struct's resized member count no more than its other members'. */
static void add_unmarked_block(struct shape_list *list, const struct datatype *old, int64_t length,
                               int64_t displacement)
{
    struct shape element = old->shape;
    element.marks = 0;
    shape_list_add_block(list, &element, old->extent, length, displacement);
}

/* numbers: count, one block length or one for each block, displacements */
static int list_shape(const struct recipe *recipe, int64_t unit, struct shape *shape)
{
    int64_t count = recipe->numbers[0], length_count = recipe->number_count - 1 - count;
    const int64_t *lengths = recipe->numbers + 1, *displacements = lengths + length_count;
    for (int64_t i = 0; i < length_count; i++)
        if (lengths[i] < 0)
            return fail(MPI_ERR_ARG,
                        "array_of_blocklengths[%" PRId64 "] is %" PRId64
                        "; it must not be negative",
                        i, lengths[i]);
    struct shape_list list = shape_list_start(count);
    for (int64_t i = 0; i < count; i++) {
        int64_t length = lengths[length_count > 1 ? i : 0];
        if (length == 0)
            continue;
        const struct datatype *old = recipe->types[recipe->type_count > 1 ? i : 0];
        int64_t displacement = shape_product(&list.joined, displacements[i], unit);
        if (own_abi.has_mpich_extents && old->shape.marks && old->size > 0)
            add_unmarked_block(&list, old, length, displacement);
        else
            shape_list_add_block(&list, &old->shape, old->extent, length, displacement);
    }
    *shape = shape_list_finish(&list);
    return MPI_SUCCESS;
}

static struct shape regular_shape(const struct recipe *recipe)
{
    const int64_t *numbers = recipe->numbers;
    const struct datatype *old = recipe->types[0];
    switch (recipe->combiner) {
    case MPI_COMBINER_CONTIGUOUS:
        return block_of(old, numbers[0]);
    case MPI_COMBINER_VECTOR:
        return vector_shape(numbers, old, old->extent);
    case MPI_COMBINER_HVECTOR:
        return vector_shape(numbers, old, 1);
    case MPI_COMBINER_RESIZED:
        return shape_resize(shape_share(&old->shape), numbers[0], numbers[1]);
    default: /* a duplicate, or a Fortran kind */
        return shape_share(&old->shape);
    }
}

static int unpadded_shape(const struct recipe *recipe, struct shape *shape)
{
    switch (recipe->combiner) {
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
        return list_shape(recipe, recipe->types[0]->extent, shape);
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return list_shape(recipe, 1, shape);
    case MPI_COMBINER_SUBARRAY:
        return subarray_shape(recipe->numbers, recipe->types[0], shape);
    case MPI_COMBINER_DARRAY:
        return darray_shape(recipe->numbers, recipe->types[0], shape);
    default:
        *shape = regular_shape(recipe);
        return MPI_SUCCESS;
    }
}

/* MPICH rounds an extent up to the alignment only in a struct of different types. */
static bool is_padded(const struct recipe *recipe)
{
    if (!own_abi.has_mpich_extents)
        return true;
    for (int64_t i = 1; i < recipe->type_count; i++)
        if (recipe->types[i] != recipe->types[0])
            return true;
    return false;
}

int recipe_shape(const struct recipe *recipe, struct shape *shape)
{
    TRY(unpadded_shape(recipe, shape));
    *shape = shape_pad(*shape, is_padded(recipe) ? shape->alignment : 1);
    if (!shape->error)
        return MPI_SUCCESS;
    strip_release(&shape->strip);
    if (shape->error == MPI_ERR_NO_MEM)
        return fail(MPI_ERR_NO_MEM, "no memory to lay out the datatype; use fewer blocks");
    return fail(MPI_ERR_ARG, "the datatype's size or extent would exceed 2^63 bytes; check the "
                             "counts, strides and displacements");
}
