/* The predefined types, for the rest of this folder. */
#ifndef HEARTH_DATATYPE_PREDEFINED_H
#define HEARTH_DATATYPE_PREDEFINED_H

#include "datatype/datatype.h"

const char *predefined_name(const struct datatype *type);

/* The pair type of these two members, or NULL. */
struct datatype *predefined_pair(const struct datatype *value, const struct datatype *index);

/* Sets all that follows from a type's shape. */
void datatype_take_shape(struct datatype *type);

/* Sets all that follows from its terms. */
void datatype_sum_terms(struct datatype *type);

#endif
