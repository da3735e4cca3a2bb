/* A lock does not know who holds it, but each origin knows what it holds. Hang reports ask them. */
#ifndef HEARTH_RMA_HELD_LOCKS_H
#define HEARTH_RMA_HELD_LOCKS_H

#include "observe/status.h"

/* No other thread may be making or freeing MPI objects. */
void held_locks_list(struct wait_description *description);

#endif
