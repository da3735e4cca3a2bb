/* Derived types are made from recipes: the arguments of their constructors, which they keep. */
#ifndef HEARTH_DATATYPE_RECIPE_H
#define HEARTH_DATATYPE_RECIPE_H

#include "datatype/datatype.h"

/* Stands in a darray for a foreign ABI's block size that equals our MPI_DISTRIBUTE_DFLT_DARG. */
enum { DARG_LITERAL_DEFAULT = INT32_MIN + 1 };

struct recipe {
    int combiner; /* MPI_COMBINER_... */
    bool large;   /* made by a constructor's _c form */
    int64_t number_count, type_count;
    struct datatype **types; /* each holds a reference once the type is made */
    int64_t *places;         /* of a list's elements, if its layout uses them */
    int64_t numbers[];       /* all the other arguments, in the constructor's order */
};

/* After the types comes room for as many terms. */
static inline struct term *recipe_terms(struct recipe *recipe)
{
    return (struct term *)(recipe->types + recipe->type_count);
}

static inline bool recipe_mixes_types(const struct recipe *recipe)
{
    for (int64_t i = 1; i < recipe->type_count; i++)
        if (recipe->types[i] != recipe->types[0])
            return true;
    return false;
}

/* A recipe to fill in, which free() releases until a type is made of it. Returns an error class. */
int recipe_new(int combiner, int64_t number_count, int64_t type_count, struct recipe **recipe);
int recipe_copy(const struct recipe *recipe, struct recipe **copy);
void recipe_free(struct recipe *recipe);

/* Checks the arguments, and works out the shape that they describe, which has to be released before
 * the recipe. Returns an error class. */
int recipe_shape(struct recipe *recipe, struct shape *shape);

/* Makes a type with one reference. Takes over the recipe, even if it returns an error class. */
int datatype_create(struct recipe *recipe, struct datatype **type);

/* The type for a Fortran kind, by its MPI_COMBINER_F90_... and its decimal precision and range.
 * It is committed and never freed. Returns an error class. */
int datatype_of_fortran_kind(int combiner, int precision, int range, struct datatype **type);

#endif
