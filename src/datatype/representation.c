/* Rebuilding a type for a file's data representation. */
#include "base/error.h"
#include "base/memory.h"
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
    return datatype_create(recipe, represented);
}

/* A copy of a derived type's recipe, in which the first `done` types have been replaced. Drafts
 * make a stack on the heap, since types may nest deeper than a thread's stack allows. */
struct draft {
    struct recipe *recipe;
    int64_t done;
    struct draft *outer;
};

static int push_draft(struct draft **top, const struct datatype *type)
{
    struct draft draft = {.outer = *top};
    TRY(recipe_copy(type->recipe, &draft.recipe));
    *top = memory_copy(&draft, sizeof draft);
    return MPI_SUCCESS;
}

static void pop_draft(struct draft **top)
{
    struct draft *draft = *top;
    *top = draft->outer;
    while (draft->done > 0)
        datatype_release(draft->recipe->types[--draft->done]);
    free(draft->recipe);
    free(draft);
}

static int finish_draft(struct draft **top, struct datatype **made)
{
    struct recipe *recipe;
    TRY(recipe_copy((*top)->recipe, &recipe));
    TRY(datatype_create(recipe, made));
    pop_draft(top);
    return MPI_SUCCESS;
}

static int represent(struct draft **top, struct datatype *type, extent_function *extent_of,
                     void *context, struct datatype **made)
{
    for (;; type = (*top)->recipe->types[(*top)->done]) {
        *made = NULL;
        TRY(type->recipe ? push_draft(top, type)
                         : represent_predefined(type, extent_of, context, made));
        while (*top) {
            if (*made)
                (*top)->recipe->types[(*top)->done++] = *made;
            if ((*top)->done < (*top)->recipe->type_count)
                break;
            TRY(finish_draft(top, made));
        }
        if (!*top)
            return MPI_SUCCESS;
    }
}

int datatype_in_representation(struct datatype *type, extent_function *extent_of, void *context,
                               struct datatype **represented)
{
    struct draft *top = NULL;
    int error = represent(&top, type, extent_of, context, represented);
    while (top)
        pop_draft(&top);
    if (!error)
        datatype_commit(*represented);
    return error;
}
