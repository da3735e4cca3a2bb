/* What each constructor means, as steps on shapes. */
#include "datatype/recipe.h"

#include "base/error.h"
#include "base/own_abi.h"
#include "datatype/array.h"
#include "datatype/list.h"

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
    *made = (struct recipe){combiner,
                            false,
                            number_count,
                            type_count,
                            (struct datatype **)(made->numbers + number_count),
                            NULL};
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

void recipe_free(struct recipe *recipe)
{
    free(recipe->places);
    free(recipe);
}

/* numbers: count, block length, stride */
static void make_vector(struct shape *shape, const int64_t *numbers, int64_t extent, int64_t unit)
{
    shape_repeat(shape, numbers[1], extent);
    int64_t stride = numbers[0] > 1 && numbers[1] > 0 ? shape_product(shape, numbers[2], unit) : 0;
    shape_repeat(shape, numbers[0], stride);
}

static void regular_shape(const struct recipe *recipe, struct shape *shape)
{
    const int64_t *numbers = recipe->numbers;
    const struct datatype *old = recipe->types[0];
    shape_share(shape, &old->shape);
    switch (recipe->combiner) {
    case MPI_COMBINER_CONTIGUOUS:
        shape_repeat(shape, numbers[0], old->extent);
        break;
    case MPI_COMBINER_VECTOR:
        make_vector(shape, numbers, old->extent, old->extent);
        break;
    case MPI_COMBINER_HVECTOR:
        make_vector(shape, numbers, old->extent, 1);
        break;
    case MPI_COMBINER_RESIZED:
        shape_resize(shape, numbers[0], numbers[1]);
        break;
    default: /* a duplicate, or a Fortran kind */
        break;
    }
}

static int unpadded_shape(struct recipe *recipe, struct shape *shape)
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
        regular_shape(recipe, shape);
        return MPI_SUCCESS;
    }
}

/* MPICH rounds an extent up to the alignment only in a struct of different types. */
static bool is_padded(const struct recipe *recipe)
{
    return !own_abi.has_mpich_extents || recipe_mixes_types(recipe);
}

int recipe_shape(struct recipe *recipe, struct shape *shape)
{
    TRY(unpadded_shape(recipe, shape));
    shape_pad(shape, is_padded(recipe) ? shape->alignment : 1);
    if (!shape->error)
        return MPI_SUCCESS;
    strip_release(&shape->strip);
    if (shape->error == MPI_ERR_NO_MEM)
        return fail(MPI_ERR_NO_MEM, "no memory to lay out the datatype; use fewer blocks");
    return fail(MPI_ERR_ARG, "the datatype's size or extent would exceed 2^63 bytes; check the "
                             "counts, strides and displacements");
}
