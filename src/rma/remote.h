/* Operations on another process's private memory. They complete when their batch is delivered,
 * which for an accumulate that fetches is at once. */
#ifndef HEARTH_RMA_REMOTE_H
#define HEARTH_RMA_REMOTE_H

#include "rma/access.h"

/* Returns an error class. */
int remote_run(const struct access *access);

#endif
