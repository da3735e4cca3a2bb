/* The memory of MPI_Alloc_mem. It is shared, so that messages and windows on it need no system
 * call, but a forked child gets a copy of its own, as of any memory from malloc. */
#ifndef HEARTH_RMA_ALLOC_MEM_H
#define HEARTH_RMA_ALLOC_MEM_H

#include "rma/user_memory.h"

/* These return an error class. */
int alloc_mem(size_t bytes, const struct memory_hints *hints, void **base);
int free_mem(void *base);

#endif
