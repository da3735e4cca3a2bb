/* The shapes of parts of many-dimensional arrays. Each takes a recipe's numbers, checks them, and
 * returns an error class. */
#ifndef HEARTH_DATATYPE_ARRAY_H
#define HEARTH_DATATYPE_ARRAY_H

#include "datatype/datatype.h"

int subarray_shape(const int64_t *numbers, const struct datatype *old, struct shape *shape);
int darray_shape(const int64_t *numbers, const struct datatype *old, struct shape *shape);

#endif
