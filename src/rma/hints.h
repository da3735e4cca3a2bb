/* A window's info hints. Every operation is always ordered and atomic, so most change nothing and
 * are only reported back. */
#ifndef HEARTH_RMA_HINTS_H
#define HEARTH_RMA_HINTS_H

#include "object/info.h"

#define HINT_APART "alloc_shared_noncontig"

/* The known keys of `given`, which may be NULL. */
struct info *hints_create(const struct info *given);
/* A new info object with those, and the defaults of the rest. */
struct info *hints_report(const struct info *hints);
/* Takes those known keys of `given` that may change after creation. */
void hints_update(struct info *hints, const struct info *given);

#endif
