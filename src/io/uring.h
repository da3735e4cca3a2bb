/* The process's io_uring, made on first use. It only ever helps: where it is missing, denied, full
 * or busy, these functions leave runs unmoved, and say nothing. */
#ifndef HEARTH_IO_URING_H
#define HEARTH_IO_URING_H

#include "io/batch.h"

void uring_start(struct file_batch *batch);
bool uring_has_completed(struct file_batch *batch);

/* Returns when the kernel is done with the batch. */
void uring_run(struct file_batch *batch);

#endif
