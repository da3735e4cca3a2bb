/* The process's io_uring, made on first use. It only ever helps: where it is missing, denied, full
 * or busy, these functions leave runs unmoved, and say nothing.
 *
 * It stays open until the process ends. Closing it would, some time later, interrupt a system call
 * of each thread that has used it. */
#ifndef HEARTH_IO_URING_H
#define HEARTH_IO_URING_H

#include "io/batch.h"

enum { URING_MOST_RUNS = 16384 }; /* the completion queue's size, so it never overflows */

/* Only for the thread of background.h. */
void uring_start(struct file_batch *batch);
bool uring_has_completed(struct file_batch *batch);

/* Sleeps until there is a completion, but briefly, because another thread may reap it first. */
void uring_nap(void);

/* Returns when the kernel is done with the batch. */
void uring_run(struct file_batch *batch);

#endif
