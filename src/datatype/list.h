/* The shapes of lists of blocks: indexed types and structs. */
#ifndef HEARTH_DATATYPE_LIST_H
#define HEARTH_DATATYPE_LIST_H

#include "datatype/recipe.h"

/* As recipe_shape, before padding. The displacements count in steps of `unit` bytes. */
int list_shape(struct recipe *recipe, int64_t unit, struct shape *shape);

#endif
