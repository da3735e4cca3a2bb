/* The datatype constructors. Each writes its arguments down as a recipe. */
#include "api/call.h"
#include "datatype/recipe.h"
#include "object/attribute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One numeric argument, or an array of them. A list of these ends with one whose width is 0. */
struct argument {
    struct counts values;
    int64_t length;
};

#define ONE(variable)                                                                              \
    {                                                                                              \
        {&(variable), sizeof(variable)}, 1                                                         \
    }
#define INTS(array, length)                                                                        \
    {                                                                                              \
        {array, sizeof(int)}, length                                                               \
    }
#define ARGUMENTS(...) ((const struct argument[]){__VA_ARGS__, {{NULL, 0}, 0}})

/* A fixed number at a time, which the compiler does with vector instructions. */
static void widen(int64_t *numbers, const struct argument *argument)
{
    enum { AT_ONCE = 8 };
    struct counts values = argument->values;
    int64_t i = 0, length = argument->length;
    if (length > AT_ONCE && values.width == sizeof *numbers) {
        memcpy(numbers, values.values, length * sizeof *numbers);
        return;
    }
    for (; i + AT_ONCE < length; i += AT_ONCE) {
        int some[AT_ONCE];
        memcpy(some, (const int *)values.values + i, sizeof some);
        for (int k = 0; k < AT_ONCE; k++)
            numbers[i + k] = some[k];
    }
    for (; i < length; i++)
        numbers[i] = counts_at(values, i);
}

static int write_recipe(int combiner, bool large, const struct argument *arguments,
                        int64_t type_count, struct recipe **recipe)
{
    int64_t total = 0;
    for (const struct argument *argument = arguments; argument->values.width; argument++)
        if (__builtin_add_overflow(total, argument->length, &total))
            return fail(MPI_ERR_COUNT, "count is %" PRId64 ", longer than any array can be",
                        argument->length);
    TRY(recipe_new(combiner, total, type_count, recipe));
    (*recipe)->large = large;
    int64_t *number = (*recipe)->numbers;
    for (; arguments->values.width; number += arguments++->length)
        widen(number, arguments);
    return MPI_SUCCESS;
}

static int derive(int combiner, bool large, const struct argument *arguments,
                  struct datatype *oldtype, struct datatype **newtype)
{
    struct recipe *recipe;
    TRY(write_recipe(combiner, large, arguments, 1, &recipe));
    recipe->types[0] = oldtype;
    return datatype_create(recipe, newtype);
}

static int api_type_contiguous(int64_t count, struct datatype *oldtype, struct datatype **newtype,
                               bool large)
{
    return derive(MPI_COMBINER_CONTIGUOUS, large, ARGUMENTS(ONE(count)), oldtype, newtype);
}

static int api_type_vector(int64_t count, int64_t blocklength, int64_t stride,
                           struct datatype *oldtype, struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_VECTOR, large, ARGUMENTS(ONE(count), ONE(blocklength), ONE(stride)),
                  oldtype, newtype);
}

static int api_type_create_hvector(int64_t count, int64_t blocklength, int64_t stride,
                                   struct datatype *oldtype, struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_HVECTOR, large, ARGUMENTS(ONE(count), ONE(blocklength), ONE(stride)),
                  oldtype, newtype);
}

static int api_type_indexed(int64_t count, struct counts blocklengths, struct counts displacements,
                            struct datatype *oldtype, struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_INDEXED, large,
                  ARGUMENTS(ONE(count), {blocklengths, count}, {displacements, count}), oldtype,
                  newtype);
}

static int api_type_create_hindexed(int64_t count, struct counts blocklengths,
                                    struct counts displacements, struct datatype *oldtype,
                                    struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_HINDEXED, large,
                  ARGUMENTS(ONE(count), {blocklengths, count}, {displacements, count}), oldtype,
                  newtype);
}

static int api_type_create_indexed_block(int64_t count, int64_t blocklength,
                                         struct counts displacements, struct datatype *oldtype,
                                         struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_INDEXED_BLOCK, large,
                  ARGUMENTS(ONE(count), ONE(blocklength), {displacements, count}), oldtype,
                  newtype);
}

static int api_type_create_hindexed_block(int64_t count, int64_t blocklength,
                                          struct counts displacements, struct datatype *oldtype,
                                          struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_HINDEXED_BLOCK, large,
                  ARGUMENTS(ONE(count), ONE(blocklength), {displacements, count}), oldtype,
                  newtype);
}

static int api_type_create_struct(int64_t count, struct counts blocklengths,
                                  struct counts displacements, const MPI_Datatype types[],
                                  struct datatype **newtype, bool large)
{
    struct recipe *recipe;
    TRY(write_recipe(MPI_COMBINER_STRUCT, large,
                     ARGUMENTS(ONE(count), {blocklengths, count}, {displacements, count}), count,
                     &recipe));
    for (int64_t i = 0; i < count; i++) {
        recipe->types[i] = handle_object(types[i], OBJECT_DATATYPE);
        if (!recipe->types[i]) {
            free(recipe);
            return fail(MPI_ERR_TYPE,
                        "array_of_types[%" PRId64
                        "] is null, freed or never set; pass a valid datatype",
                        i);
        }
    }
    return datatype_create(recipe, newtype);
}

static int check_dimensions(int ndims)
{
    return ndims > 0 ? MPI_SUCCESS : fail(MPI_ERR_ARG, "ndims is %d; it must be positive", ndims);
}

static int api_type_create_subarray(int ndims, struct counts sizes, struct counts subsizes,
                                    struct counts starts, int order, struct datatype *oldtype,
                                    struct datatype **newtype, bool large)
{
    TRY(check_dimensions(ndims));
    return derive(
        MPI_COMBINER_SUBARRAY, large,
        ARGUMENTS(ONE(ndims), {sizes, ndims}, {subsizes, ndims}, {starts, ndims}, ONE(order)),
        oldtype, newtype);
}

static int api_type_create_darray(int size, int rank, int ndims, struct counts gsizes,
                                  const int distribs[], const int dargs[], const int psizes[],
                                  int order, struct datatype *oldtype, struct datatype **newtype,
                                  bool large)
{
    TRY(check_dimensions(ndims));
    return derive(MPI_COMBINER_DARRAY, large,
                  ARGUMENTS(ONE(size), ONE(rank), ONE(ndims), {gsizes, ndims},
                            INTS(distribs, ndims), INTS(dargs, ndims), INTS(psizes, ndims),
                            ONE(order)),
                  oldtype, newtype);
}

static int api_type_create_resized(struct datatype *oldtype, int64_t lb, int64_t extent,
                                   struct datatype **newtype, bool large)
{
    return derive(MPI_COMBINER_RESIZED, large, ARGUMENTS(ONE(lb), ONE(extent)), oldtype, newtype);
}

static int api_type_dup(struct datatype *oldtype, struct datatype **newtype)
{
    struct datatype *copy;
    TRY(derive(MPI_COMBINER_DUP, false, &(struct argument){0}, oldtype, &copy));
    if (oldtype->committed)
        datatype_commit(copy);
    int error = attributes_copy(&oldtype->object, &oldtype->attributes, &copy->attributes);
    if (error) {
        attributes_delete_all(&copy->object, &copy->attributes);
        attributes_discard(&copy->attributes);
        datatype_release(copy);
        return error;
    }
    *newtype = copy;
    return MPI_SUCCESS;
}

static int api_type_create_f90_integer(int r, struct datatype **newtype)
{
    return datatype_of_fortran_kind(MPI_COMBINER_F90_INTEGER, MPI_UNDEFINED, r, newtype);
}

static int api_type_create_f90_real(int p, int r, struct datatype **newtype)
{
    return datatype_of_fortran_kind(MPI_COMBINER_F90_REAL, p, r, newtype);
}

static int api_type_create_f90_complex(int p, int r, struct datatype **newtype)
{
    return datatype_of_fortran_kind(MPI_COMBINER_F90_COMPLEX, p, r, newtype);
}

/* The layout is complete from construction on, because other types may be built on it. */
static int api_type_commit(struct datatype **datatype)
{
    datatype_commit(*datatype);
    return MPI_SUCCESS;
}

static int api_type_free(struct datatype **datatype)
{
    struct datatype *type = *datatype;
    if (type->type_class != CLASS_DERIVED)
        return fail(MPI_ERR_TYPE,
                    "%s is predefined and cannot be freed; free only derived datatypes",
                    type->recipe ? "a datatype for a Fortran kind" : datatype_name(type));
    int handles = atomic_fetch_sub_explicit(&type->handles, 1, memory_order_acq_rel);
    int error = MPI_SUCCESS;
    if (handles < 1)
        error = fail(MPI_ERR_TYPE, "the datatype has been freed already; free it only once");
    else if (handles == 1)
        error = attributes_delete_all(&type->object, &type->attributes);
    if (error) {
        atomic_fetch_add_explicit(&type->handles, 1, memory_order_relaxed);
        return error;
    }
    datatype_release(type);
    *datatype = NULL;
    return MPI_SUCCESS;
}

#include "entries/type_create.inc"
