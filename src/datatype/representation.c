/* Rebuilding a type for a file's data representation. */
#include "base/error.h"
#include "datatype/external.h"
#include "datatype/recipe.h"

#include <inttypes.h>
#include <stdlib.h>

static int represent_predefined(struct datatype *type, extent_function *extent_of, void *context,
                                struct datatype **represented)
{
    struct datatype *members[2] = {type, NULL};
    for (int64_t i = 0; i < type->term_count; i++)
        members[i] = type->terms[i].type;
    int64_t bytes = 0;
    for (int i = 0; i < 2 && members[i]; i++) {
        int64_t extent;
        TRY(extent_of(context, members[i], &extent));
        if (extent < 1 || __builtin_add_overflow(bytes, extent, &bytes))
            return fail(MPI_ERR_CONVERSION,
                        "the data representation's extent function gave %" PRId64
                        " for %s; it must give a positive size",
                        extent, datatype_name(members[i]));
    }
    struct recipe *recipe;
    TRY(recipe_new(MPI_COMBINER_CONTIGUOUS, 1, 1, &recipe));
    recipe->numbers[0] = bytes;
    recipe->types[0] = datatype_predefined(MPI_BYTE);
    TRY(datatype_create(recipe, represented));
    (*represented)->depth = 0; /* so that a type at the limit of nesting can be rebuilt */
    return MPI_SUCCESS;
}

static int represent_derived(struct datatype *type, extent_function *extent_of, void *context,
                             struct datatype **represented)
{
    struct recipe *recipe;
    TRY(recipe_copy(type->recipe, &recipe));
    int64_t done = 0;
    int error = MPI_SUCCESS;
    while (!error && done < recipe->type_count) {
        error = datatype_in_representation(recipe->types[done], extent_of, context,
                                           &recipe->types[done]);
        done += !error;
    }
    struct recipe *for_type;
    if (!error)
        error = recipe_copy(recipe, &for_type);
    if (!error)
        error = datatype_create(for_type, represented);
    while (done > 0)
        datatype_release(recipe->types[--done]);
    free(recipe);
    return error;
}

int datatype_in_representation(struct datatype *type, extent_function *extent_of, void *context,
                               struct datatype **represented)
{
    TRY((type->recipe ? represent_derived : represent_predefined)(type, extent_of, context,
                                                                  represented));
    datatype_commit(*represented);
    return MPI_SUCCESS;
}
