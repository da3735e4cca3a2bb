#include "io/transfer.h"

#include "base/memory.h"
#include "io/background.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>

enum {
    /* Reading this many more bytes takes as long as asking the kernel for one more fragment. */
    BYTES_PER_CALL = 4 * KIB,
    RELAY_BYTES = 16 * KIB,
    STAGING_BYTES = 256 * KIB, /* stays within the cache */
    /* Copying fewer bytes takes less time than waking another thread to do it. */
    LEAST_BACKGROUND_BYTES = 64 * KIB,
};

void file_transfer_with_image(struct file_transfer *transfer, char *image, int64_t offset,
                              int64_t bytes)
{
    const struct view *view = &transfer->file->view;
    const struct payload *memory = &transfer->memory;
    char *tiles = address_plus(image, view->displacement - offset);
    char relay[RELAY_BYTES];
    for (int64_t end = transfer->moved + bytes; transfer->moved < end;) {
        int64_t done = transfer->moved,
                step = memory->type ? min64(end - done, RELAY_BYTES) : bytes;
        char *stream = memory->type ? relay : address_plus(memory->base, done);
        if (transfer->is_write) {
            if (memory->type)
                datatype_pack(memory->type, memory->base, done, relay, step);
            datatype_unpack(view->tile, tiles, transfer->position + done, stream, step);
        } else {
            datatype_pack(view->tile, tiles, transfer->position + done, stream, step);
            if (memory->type)
                datatype_unpack(memory->type, memory->base, done, relay, step);
        }
        transfer->moved += step;
    }
}

static bool reserve_staging(struct file_transfer *transfer, int64_t bytes)
{
    if (bytes > transfer->staging_bytes) {
        free(transfer->staging);
        transfer->staging = malloc((size_t)bytes);
        transfer->staging_bytes = bytes;
    }
    return transfer->staging != NULL;
}

/* Fragments that lie close together are read in one go, gaps and all. Writes never do this: another
 * rank may be writing the gaps. */
static bool plan_sieve(struct file_transfer *transfer)
{
    const struct view *view = &transfer->file->view;
    if (transfer->is_write || view->mean_piece_bytes >= BYTES_PER_CALL || !view->is_ascending ||
        !transfer->file->hints.sieves_reads)
        return false;
    int64_t first = file_transfer_next_offset(transfer);
    int64_t bytes = file_transfer_bytes_before(transfer, first + STAGING_BYTES);
    int64_t span =
        view_offset_at(view, transfer->position + transfer->moved + bytes - 1) + 1 - first;
    if (span == bytes || span > bytes / view->mean_piece_bytes * BYTES_PER_CALL ||
        !reserve_staging(transfer, span))
        return false;
    file_batch_add(&transfer->batch, transfer->staging, first, span);
    transfer->sieve_offset = first;
    transfer->batch_bytes = bytes;
    return true;
}

static void add_fragments(struct file_transfer *transfer, char *stream, int64_t bytes)
{
    struct file_batch *batch = &transfer->batch;
    struct datatype_fragment fragments[FILE_BATCH_RUNS];
    while (transfer->batch_bytes < bytes && batch->count < FILE_BATCH_RUNS) {
        int64_t done = transfer->batch_bytes, covered;
        int room = FILE_BATCH_RUNS - batch->count;
        int count =
            view_fragments(&transfer->file->view, transfer->position + transfer->moved + done,
                           bytes - done, fragments, room, &covered);
        for (int i = 0; i < count; done += fragments[i++].bytes)
            file_batch_add(batch, stream + done, fragments[i].displacement, fragments[i].bytes);
        transfer->batch_bytes = done;
    }
}

static bool plan_fragments(struct file_transfer *transfer)
{
    const struct payload *memory = &transfer->memory;
    int64_t bytes = file_transfer_remaining(transfer);
    transfer->sieve_offset = -1;
    if (!memory->type) {
        add_fragments(transfer, address_plus(memory->base, transfer->moved), bytes);
        return true;
    }
    bytes = min64(bytes, STAGING_BYTES);
    if (!reserve_staging(transfer, bytes))
        return false;
    add_fragments(transfer, transfer->staging, bytes);
    if (transfer->is_write)
        datatype_pack(memory->type, memory->base, transfer->moved, transfer->staging,
                      transfer->batch_bytes);
    return true;
}

static void prepare_batches(struct file_transfer *transfer)
{
    struct file_batch *batch = &transfer->batch;
    batch->fd = transfer->file->fd;
    batch->is_write = transfer->is_write;
    batch->runs = &transfer->only_run;
    if (transfer->is_write && !transfer->is_handed_over &&
        transfer->file->view.tile->is_contiguous) {
        int64_t first = file_transfer_next_offset(transfer);
        file_expect_write(transfer->file, first, first + transfer->memory.bytes);
    }
    if (!transfer->file->view.tile->is_contiguous)
        batch->runs =
            memory_new(min64(FILE_BATCH_RUNS, transfer->memory.bytes) * sizeof(struct file_run));
}

static void plan_batch(struct file_transfer *transfer)
{
    if (!transfer->batch.runs)
        prepare_batches(transfer);
    if (!plan_sieve(transfer) && !plan_fragments(transfer)) {
        transfer->error_number = ENOMEM;
        transfer->has_stopped = true;
    }
}

static void conclude_batch(struct file_transfer *transfer)
{
    const struct payload *memory = &transfer->memory;
    int64_t got, goal = transfer->moved + transfer->batch_bytes, sieve = transfer->sieve_offset;
    transfer->error_number = transfer->is_handed_over ? file_batch_finish(&transfer->batch, &got)
                                                      : file_batch_run(&transfer->batch, &got);
    if (sieve >= 0) {
        file_transfer_with_image(transfer, transfer->staging, sieve,
                                 file_transfer_bytes_before(transfer, sieve + got));
    } else {
        if (memory->type && !transfer->is_write)
            datatype_unpack(memory->type, memory->base, transfer->moved, transfer->staging, got);
        transfer->moved += got;
    }
    transfer->has_stopped = transfer->moved < goal;
    transfer->batch_bytes = 0;
}

static void release_buffers(struct file_transfer *transfer)
{
    if (transfer->batch.runs != &transfer->only_run)
        free(transfer->batch.runs);
    free(transfer->staging);
    transfer->batch.runs = NULL;
    transfer->staging = NULL;
}

enum task_result file_transfer_step(struct file_transfer *transfer)
{
    if (transfer->batch_bytes) {
        if (file_batch_is_busy(&transfer->batch))
            return TASK_IDLE;
        conclude_batch(transfer);
    }
    while (file_transfer_remaining(transfer)) {
        plan_batch(transfer);
        if (transfer->has_stopped)
            break;
        if (transfer->is_handed_over) {
            file_batch_start(&transfer->batch);
            if (file_batch_is_busy(&transfer->batch))
                return TASK_ADVANCED;
        }
        conclude_batch(transfer);
    }
    release_buffers(transfer);
    return TASK_FINISHED;
}

/* False if some of it is not cached, or if the kernel cannot tell. */
static bool read_without_waiting(struct file_transfer *transfer)
{
    struct iovec all = {transfer->memory.base, (size_t)transfer->memory.bytes};
    if (preadv2(transfer->file->fd, &all, 1, file_transfer_next_offset(transfer), RWF_NOWAIT) !=
        transfer->memory.bytes)
        return false;
    transfer->moved = transfer->memory.bytes;
    return true;
}

static bool is_quick(struct file_transfer *transfer)
{
    if (!file_transfer_remaining(transfer))
        return true;
    return transfer->memory.bytes < LEAST_BACKGROUND_BYTES &&
           transfer->file->view.tile->is_contiguous &&
           (transfer->is_write || (!transfer->memory.type && read_without_waiting(transfer)));
}

enum task_result file_transfer_advance(struct file_transfer *transfer)
{
    if (transfer->is_handed_over || (transfer->is_background && !is_quick(transfer)))
        return background_advance(transfer);
    return file_transfer_step(transfer);
}
