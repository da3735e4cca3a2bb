#include "io/aggregate.h"

#include "io/coverage.h"
#include "shm/heap.h"

#include <string.h>

enum { FEWEST_SLOTS = 8, AGGREGATE_MOST_SLOTS = 128, COARSEST_GRAIN = 4 * KIB };

/* A chunk's *stamp* counts all chunks of the file up to and including it, so none is ever reset.
 * Storing a stamp releases the slot's contents to whoever acquires that stamp. */
struct slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t visited_stamp; /* by the last visitor */
    _Atomic uint64_t served_stamp;                       /* by the server */
    int64_t valid_end; /* by a read's server: the offset that it got to */
    _Alignas(CACHE_LINE) atomic_int visitors;
    _Alignas(CACHE_LINE) coverage_word filled[FILE_CHUNK_BYTES / 64];
    _Alignas(4 * KIB) char image[FILE_CHUNK_BYTES];
};

struct collective_buffer {
    _Atomic uint64_t reserved_stamp; /* of the latest chunk that has found its server */
    struct slot slots[];
};

struct chunk {
    struct slot *slot;
    uint64_t stamp;
    int64_t origin; /* the offset of the slot's image */
};

static int slot_count(const struct file *file)
{
    return (int)min64(max64(2 * file->comm->size, FEWEST_SLOTS), AGGREGATE_MOST_SLOTS);
}

static size_t buffer_bytes(const struct file *file)
{
    return sizeof(struct collective_buffer) + slot_count(file) * sizeof(struct slot);
}

static shared_address aggregate_buffer_address(const struct file *file)
{
    /* Pairs with the release in make_buffer. */
    return atomic_load_explicit(&file->shared->collective_buffer, memory_order_acquire);
}

static void make_buffer(struct file *file)
{
    shared_address address = heap_allocate(file->home, HEAP_BUFFERS, buffer_bytes(file), NODE_ANY);
    if (!address)
        return;
    struct collective_buffer *buffer = job_at(file->home, address);
    atomic_init(&buffer->reserved_stamp, 0);
    for (int i = 0; i < slot_count(file); i++)
        memset(&buffer->slots[i], 0, offsetof(struct slot, image));
    atomic_store_explicit(&file->shared->collective_buffer, address, memory_order_release);
}

bool aggregation_prepare(struct file *file)
{
    if (!aggregate_buffer_address(file)) {
        file_lock(file, true);
        if (!aggregate_buffer_address(file))
            make_buffer(file);
        file_unlock(file, true);
    }
    return aggregate_buffer_address(file) != 0;
}

void aggregation_release(struct file *file)
{
    if (aggregate_buffer_address(file))
        heap_free(file->home, aggregate_buffer_address(file), buffer_bytes(file));
}

static struct collective_buffer *buffer_of(const struct file *file)
{
    return job_at(file->home, aggregate_buffer_address(file));
}

static struct chunk chunk_at(const struct aggregation *aggregation, const struct file *file,
                             int64_t number)
{
    return (struct chunk){.slot = &buffer_of(file)->slots[number % slot_count(file)],
                          .stamp = aggregation->chunks_before + number + 1,
                          .origin =
                              (aggregation->first / FILE_CHUNK_BYTES + number) * FILE_CHUNK_BYTES};
}

/* A chunk's first step follows the second step of the slot's previous chunk, and its second step
 * follows its first. Either way, a visit waits for a serving and a serving for a visit. */
static bool is_due(const struct aggregation *aggregation, const struct file_transfer *transfer,
                   int64_t number, bool is_visit)
{
    int64_t awaited = is_visit == transfer->is_write ? number - slot_count(transfer->file) : number;
    if (awaited < 0)
        return true;
    struct chunk chunk = chunk_at(aggregation, transfer->file, awaited);
    _Atomic uint64_t *stamp = is_visit ? &chunk.slot->served_stamp : &chunk.slot->visited_stamp;
    return atomic_load_explicit(stamp, memory_order_acquire) == chunk.stamp;
}

static void stamp_and_wake(_Atomic uint64_t *stamp, struct chunk chunk, const struct file *file)
{
    atomic_store_explicit(stamp, chunk.stamp, memory_order_release);
    group_wake(file->comm->group);
}

/* The largest unit, as a power of two, that no fragment's edge cuts. */
static int grain_shift(const struct aggregation *aggregation)
{
    return __builtin_ctzll(aggregation->edge_bits | COARSEST_GRAIN);
}

static void mark_filled(struct chunk chunk, int shift, const struct file_transfer *transfer,
                        int64_t bytes)
{
    struct datatype_fragment fragments[256];
    int64_t position = transfer->position + transfer->moved;
    for (int64_t done = 0, covered; done < bytes; done += covered) {
        int count = view_fragments(&transfer->file->view, position + done, bytes - done, fragments,
                                   LENGTH_OF(fragments), &covered);
        coverage_mark(chunk.slot->filled, shift, chunk.origin, fragments, count);
    }
}

static void visit(const struct aggregation *aggregation, struct file_transfer *transfer,
                  struct chunk chunk)
{
    struct slot *slot = chunk.slot;
    int64_t full_end = min64(chunk.origin + FILE_CHUNK_BYTES, aggregation->end);
    int64_t end = transfer->is_write ? full_end : slot->valid_end;
    int64_t bytes = file_transfer_bytes_before(transfer, end);
    if (transfer->is_write)
        mark_filled(chunk, grain_shift(aggregation), transfer, bytes);
    file_transfer_with_image(transfer, slot->image, chunk.origin, bytes);
    transfer->has_stopped |= end < full_end;

    /* The last visitor acquires what the others did, and passes it on with the stamp. */
    int visitors = atomic_fetch_add_explicit(&slot->visitors, 1, memory_order_acq_rel) + 1;
    if (visitors == aggregation->participants) {
        atomic_store_explicit(&slot->visitors, 0, memory_order_relaxed);
        stamp_and_wake(&slot->visited_stamp, chunk, transfer->file);
    }
}

static int write_chunk(const struct aggregation *aggregation, int fd, struct chunk chunk)
{
    struct file_run runs[FILE_BATCH_RUNS];
    struct file_batch batch = {.fd = fd, .is_write = true, .runs = runs};
    coverage_word *filled = chunk.slot->filled;
    int shift = grain_shift(aggregation), error_number = 0;
    int64_t bits = FILE_CHUNK_BYTES >> shift, moved;
    for (int64_t bit = coverage_find(filled, bits, 0, true); bit < bits && !error_number;) {
        int64_t gap = coverage_find(filled, bits, bit, false), start = bit << shift;
        file_batch_add(&batch, chunk.slot->image + start, chunk.origin + start,
                       (gap - bit) << shift);
        bit = coverage_find(filled, bits, gap, true);
        if (batch.count == FILE_BATCH_RUNS || bit == bits)
            error_number = file_batch_run(&batch, &moved);
    }
    coverage_clear(filled, bits);
    return error_number;
}

static int read_chunk(const struct aggregation *aggregation, int fd, struct chunk chunk)
{
    int64_t first = max64(chunk.origin, aggregation->first), moved;
    int64_t end = min64(chunk.origin + FILE_CHUNK_BYTES, aggregation->end);
    struct file_batch batch = {.fd = fd, .runs = &(struct file_run){0}};
    file_batch_add(&batch, chunk.slot->image + (first - chunk.origin), first, end - first);
    int error_number = file_batch_run(&batch, &moved);
    chunk.slot->valid_end = first + moved;
    return error_number;
}

/* A failure does not stop the collective buffer, on which the others wait. */
static void serve(const struct aggregation *aggregation, struct file_transfer *transfer,
                  struct chunk chunk)
{
    int fd = transfer->file->fd;
    if (transfer->is_write && aggregation->is_dense && chunk.origin <= aggregation->first)
        file_expect_write(transfer->file, aggregation->first, aggregation->end);
    int error_number = transfer->is_write ? write_chunk(aggregation, fd, chunk)
                                          : read_chunk(aggregation, fd, chunk);
    if (!transfer->error_number)
        transfer->error_number = error_number;
    stamp_and_wake(&chunk.slot->served_stamp, chunk, transfer->file);
}

enum task_result aggregation_advance(struct aggregation *aggregation,
                                     struct file_transfer *transfer)
{
    const struct file *file = transfer->file;
    int64_t chunks = aggregation_chunks(aggregation), to_visit = aggregation->visited;
    if (to_visit < chunks && is_due(aggregation, transfer, to_visit, true)) {
        visit(aggregation, transfer, chunk_at(aggregation, file, aggregation->visited++));
        return TASK_ADVANCED;
    }

    _Atomic uint64_t *reserved = &buffer_of(file)->reserved_stamp;
    uint64_t stamp = atomic_load_explicit(reserved, memory_order_relaxed);
    int64_t to_serve = (int64_t)(stamp - aggregation->chunks_before);
    if (to_serve == chunks)
        return to_visit == chunks ? TASK_FINISHED : TASK_IDLE;
    if (!is_due(aggregation, transfer, to_serve, false))
        return TASK_IDLE;
    if (atomic_compare_exchange_strong_explicit(reserved, &stamp, stamp + 1, memory_order_relaxed,
                                                memory_order_relaxed))
        serve(aggregation, transfer, chunk_at(aggregation, file, to_serve));
    return TASK_ADVANCED;
}
