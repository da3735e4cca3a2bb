#include "io/batch.h"

#include "io/size_limit.h"
#include "io/uring.h"

#include <errno.h>
#include <unistd.h>

/* To a caller that waits anyway, a ring saves only system calls: that takes many short runs. */
enum { MANY_RUNS = 16, SHORT_RUN_BYTES = 4 * KIB };

/* A longer write makes the kernel cache the file in huge pages. Those are the pages that a virtual
 * machine has most likely given back to its host, and then they are many times slower to fill. Runs
 * that go through io_uring are not cut. */
enum { LONGEST_WRITE = MIB };

static bool passes_size_limit(const struct file_batch *batch)
{
    int64_t limit = batch->is_write ? size_limit() : INT64_MAX;
    for (int i = 0; limit != INT64_MAX && i < batch->count; i++)
        if (batch->runs[i].offset > limit - batch->runs[i].bytes)
            return true;
    return false;
}

static int finish_run(const struct file_batch *batch, struct file_run *run)
{
    while (run->moved < run->bytes) {
        char *memory = run->memory + run->moved;
        int64_t bytes = run->bytes - run->moved;
        off_t offset = run->offset + run->moved;
        ssize_t moved = batch->is_write
                            ? pwrite(batch->fd, memory, min64(bytes, LONGEST_WRITE), offset)
                            : pread(batch->fd, memory, bytes, offset);
        if (moved > 0)
            run->moved += moved;
        else if (moved == 0)
            return batch->is_write ? ENOSPC : 0;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int finish_runs(struct file_batch *batch, int64_t *moved)
{
    int error_number = 0;
    *moved = 0;
    for (struct file_run *run = batch->runs; run < batch->runs + batch->count; run++) {
        error_number = finish_run(batch, run);
        *moved += run->moved;
        if (run->moved < run->bytes)
            break;
    }
    batch->count = 0;
    return error_number;
}

int file_batch_finish(struct file_batch *batch, int64_t *moved)
{
    if (!passes_size_limit(batch))
        return finish_runs(batch, moved);
    sigset_t mask = size_limit_hold_signal();
    int error_number = finish_runs(batch, moved);
    size_limit_drop_signal(&mask);
    return error_number;
}

void file_batch_start(struct file_batch *batch)
{
    if (!passes_size_limit(batch))
        uring_start(batch);
}

bool file_batch_is_busy(struct file_batch *batch)
{
    return !uring_has_completed(batch);
}

int file_batch_run(struct file_batch *batch, int64_t *moved)
{
    int64_t bytes = 0;
    for (int i = 0; i < batch->count; i++)
        bytes += batch->runs[i].bytes;
    if (batch->count >= MANY_RUNS && bytes < batch->count * SHORT_RUN_BYTES &&
        !passes_size_limit(batch))
        uring_run(batch);
    return file_batch_finish(batch, moved);
}
