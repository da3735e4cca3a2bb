/* A batch: reads, or writes, of several runs of one file. Part of it may be left to io_uring.
 * Whatever that does not finish, for any reason, pread or pwrite takes up. So a short transfer is
 * continued, and only those two decide what is an error or the end of the file. */
#ifndef HEARTH_IO_BATCH_H
#define HEARTH_IO_BATCH_H

#include "base/compiler.h"

#include <stdatomic.h>

/* As many runs as one system call submits. */
enum { BATCH_RUNS = 256 };

struct run {
    char *memory;
    int64_t offset, bytes;
    int64_t moved;
    struct batch *batch;
};

struct batch {
    int fd;
    bool is_write;
    int count;
    struct run *runs;
    atomic_int in_kernel; /* the runs that io_uring has not completed */
};

static inline void batch_add(struct batch *batch, char *memory, int64_t offset, int64_t bytes)
{
    batch->runs[batch->count++] = (struct run){memory, offset, bytes, 0, batch};
}

/* Sets the batch going and returns. Without io_uring, batch_finish does all the work. */
void batch_start(struct batch *batch);
bool batch_is_busy(struct batch *batch);

/* Both empty the batch, and return 0 or an errno value. *moved is the bytes of the runs up to the
 * first error or the end of the file. batch_finish follows batch_start, once that is not busy. */
int batch_finish(struct batch *batch, int64_t *moved);
int batch_run(struct batch *batch, int64_t *moved);

#endif
