/* A transfer: one rank's read or write, between its memory and a range of its view's stream. */
#ifndef HEARTH_IO_TRANSFER_H
#define HEARTH_IO_TRANSFER_H

#include "io/batch.h"
#include "io/file.h"
#include "p2p/p2p.h"
#include "p2p/progress.h"

/* Whoever makes one sets the first group of fields, and zeroes the rest. */
struct file_transfer {
    struct file *file;
    struct payload memory;
    int64_t position;
    bool is_write;
    bool is_background; /* it may leave the work to the thread of background.h */

    int64_t moved;
    int error_number;
    bool has_stopped; /* at an error or the end of the file */

    struct file_batch batch;
    int64_t batch_bytes;  /* of the stream; 0 between batches */
    int64_t sieve_offset; /* of the image that the batch reads, or -1 if it moves only fragments */
    char *staging;
    int64_t staging_bytes;
    struct file_run only_run;

    /* Once it is handed over, all above is that thread's until it is finished. */
    bool is_handed_over;
    atomic_bool is_finished;
    struct list link;
};

/* In the foreground, one call does everything. It need not be called at all. */
enum task_result file_transfer_advance(struct file_transfer *transfer);

/* The work itself, in the calling thread. Only one that is handed over can be left unfinished. */
enum task_result file_transfer_step(struct file_transfer *transfer);

static inline int64_t file_transfer_remaining(const struct file_transfer *transfer)
{
    return transfer->has_stopped ? 0 : transfer->memory.bytes - transfer->moved;
}

/* Where in the file the next byte goes to or comes from. */
static inline int64_t file_transfer_next_offset(const struct file_transfer *transfer)
{
    return view_offset_at(&transfer->file->view, transfer->position + transfer->moved);
}

/* How many of the remaining bytes lie before `offset`. Needs an ascending view. */
static inline int64_t file_transfer_bytes_before(const struct file_transfer *transfer,
                                                 int64_t offset)
{
    return view_bytes_before(&transfer->file->view, transfer->position + transfer->moved,
                             file_transfer_remaining(transfer), offset);
}

/* Moves the next `bytes` to or from an *image*: a copy in memory of the file from `offset` on. */
void file_transfer_with_image(struct file_transfer *transfer, char *image, int64_t offset,
                              int64_t bytes);

#endif
