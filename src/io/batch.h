/* A batch: reads, or writes, of several runs of one file. Part of it may be left to io_uring.
 * Whatever that does not finish, for any reason, pread or pwrite takes up. So a short transfer is
 * continued, and only those two decide what is an error or the end of the file. */
#ifndef HEARTH_IO_BATCH_H
#define HEARTH_IO_BATCH_H

#include "base/compiler.h"

#include <stdatomic.h>

/* The most runs in a batch, which one system call submits. */
enum { FILE_BATCH_RUNS = 256 };

struct file_run {
    char *memory;
    int64_t offset, bytes;
    int64_t moved;
    struct file_batch *batch;
};

struct file_batch {
    int fd;
    bool is_write;
    int count;
    struct file_run *runs;
    atomic_int in_kernel; /* the runs that io_uring has not completed */
};

static inline void file_batch_add(struct file_batch *batch, char *memory, int64_t offset,
                                  int64_t bytes)
{
    batch->runs[batch->count++] = (struct file_run){memory, offset, bytes, 0, batch};
}

/* Sets the batch going and returns. Without io_uring, file_batch_finish does all the work. */
void file_batch_start(struct file_batch *batch);
bool file_batch_is_busy(struct file_batch *batch);

/* Both empty the batch, and return 0 or an errno value. *moved is the bytes of the runs up to the
 * first error or the end of the file. file_batch_finish follows file_batch_start, once that is not
 * busy. */
int file_batch_finish(struct file_batch *batch, int64_t *moved);
int file_batch_run(struct file_batch *batch, int64_t *moved);

#endif
