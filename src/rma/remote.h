/* Operations on another process's private memory. They complete when their batch is delivered. */
#ifndef HEARTH_RMA_REMOTE_H
#define HEARTH_RMA_REMOTE_H

#include "rma/access.h"

/* Returns an error class. */
int remote_run(const struct access *access);

#endif
