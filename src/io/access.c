#include "io/access.h"

#include "base/memory.h"
#include "coll/coll.h"
#include "io/collective.h"
#include "io/fault.h"

#include <inttypes.h>
#include <stdlib.h>

/* An access while it is carried out. */
struct errand {
    struct file_access access;
    const struct representation *representation;
    char *converted; /* the data as it is stored, unless that is as it is in memory */
    struct file_transfer transfer;
    struct file_collective collective;
    struct task task;
    struct request *request;
};

static bool is_collective(const struct errand *errand)
{
    return errand->access.kind & ACCESS_ALL;
}

static int check_mode(const struct file *file, int kind)
{
    if ((kind & ACCESS_WRITE) && (file->mode & MPI_MODE_RDONLY))
        return fail(MPI_ERR_READ_ONLY, "'%.200s' has MPI_MODE_RDONLY; open it for writing",
                    file->name);
    if (!(kind & ACCESS_WRITE) && (file->mode & MPI_MODE_WRONLY))
        return fail(MPI_ERR_ACCESS, "'%.200s' has MPI_MODE_WRONLY; open it for reading",
                    file->name);
    return kind & ACCESS_SHARED ? MPI_SUCCESS : file_check_random_access(file);
}

static int convert_memory(struct errand *errand)
{
    const struct file_access *access = &errand->access;
    int64_t size, bytes;
    TRY(representation_size(errand->representation, access->type, &size));
    if (__builtin_mul_overflow(access->count, size, &bytes) ||
        !(errand->converted = malloc((size_t)max64(bytes, 1))))
        return fail(MPI_ERR_NO_MEM, "there is no memory to convert the data; access less at once");
    errand->transfer.memory = payload_of_bytes(errand->converted, bytes);
    if (!errand->transfer.is_write)
        return MPI_SUCCESS;
    return representation_encode(errand->representation, access->buffer, access->count,
                                 access->type, errand->converted);
}

/* Says what is to be moved, and how many etypes that makes. */
static int choose_memory(struct errand *errand, int64_t *etypes)
{
    const struct file_access *access = &errand->access;
    TRY(access->refusal);
    TRY(check_mode(access->file, access->kind));
    if (representation_converts(errand->representation, errand->transfer.is_write))
        TRY(convert_memory(errand));
    else
        errand->transfer.memory = payload_of(access->buffer, access->count, access->type);

    int64_t bytes = errand->transfer.memory.bytes, unit = max64(access->file->view.etype_bytes, 1);
    if (bytes % unit)
        return fail(MPI_ERR_TYPE,
                    "the data has %" PRId64 " bytes and the view's etype %" PRId64
                    "; access whole etypes",
                    bytes, unit);
    *etypes = bytes / unit;
    return MPI_SUCCESS;
}

static int place_at(struct file_transfer *transfer, int64_t offset)
{
    return view_locate(&transfer->file->view, offset, transfer->memory.bytes, &transfer->position);
}

/* The pointer moves only if the access fits there. */
static int place_at_pointer(struct file_transfer *transfer, _Atomic int64_t *pointer,
                            int64_t etypes)
{
    int64_t offset = atomic_load_explicit(pointer, memory_order_relaxed);
    do
        TRY(place_at(transfer, offset));
    while (!atomic_compare_exchange_weak_explicit(pointer, &offset, offset + etypes,
                                                  memory_order_relaxed, memory_order_relaxed));
    return MPI_SUCCESS;
}

/* The last rank has heard from all, so their earlier accesses have had their turn at the pointer;
 * and none goes on before the broadcast. */
static int place_in_rank_order(struct file *file, int64_t etypes, int64_t *offset)
{
    int64_t before = 0, start = 0;
    int last = file->comm->size - 1;
    file_finish_collectives(file);
    TRY(coll_exscan(file->comm, &etypes, &before, 1, MPI_INT64_T, MPI_SUM));
    if (file->comm->rank == last)
        start = atomic_fetch_add_explicit(&file->commons->pointer, before + etypes,
                                          memory_order_relaxed);
    TRY(coll_bcast(file->comm, &start, sizeof start, last));
    *offset = start + before;
    return MPI_SUCCESS;
}

static int choose_range(struct errand *errand)
{
    struct file *file = errand->access.file;
    int kind = errand->access.kind;
    int64_t etypes = 0, offset = errand->access.offset;
    int error = choose_memory(errand, &etypes);
    bool is_ordered = (kind & ACCESS_ORDERED) == ACCESS_ORDERED;
    if (is_ordered)
        TRY(place_in_rank_order(file, etypes, &offset));
    TRY(error);
    if (is_ordered || (kind & ACCESS_AT))
        return place_at(&errand->transfer, offset);
    return place_at_pointer(
        &errand->transfer, kind & ACCESS_SHARED ? &file->commons->pointer : &file->pointer, etypes);
}

/* Always in the foreground: others must not wait for this rank's next call to get the lock. */
static void move_atomically(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    transfer->is_background = false;
    file_lock_acquire(&file->commons->lock, file->comm, transfer->is_write);
    file_transfer_advance(transfer);
    file_lock_release(&file->commons->lock, file->comm, transfer->is_write);
}

/* Fills in a zeroed errand. One that is refused moves nothing, but runs like any other. */
static void prepare(struct errand *errand, const struct file_access *access, bool is_background)
{
    struct file_transfer *transfer = &errand->transfer;
    errand->access = *access;
    errand->representation = access->file->view.representation;
    transfer->file = access->file;
    transfer->is_write = access->kind & ACCESS_WRITE;
    transfer->is_background = is_background;
    errand->access.refusal = choose_range(errand);
    transfer->has_stopped = errand->access.refusal != MPI_SUCCESS;
    if (access->file->is_atomic && file_transfer_remaining(transfer))
        move_atomically(transfer);
    if (is_collective(errand))
        file_collective_prepare(&errand->collective, transfer, errand->access.refusal);
}

static enum task_result advance(struct errand *errand)
{
    return is_collective(errand) ? file_collective_advance(&errand->collective)
                                 : file_transfer_advance(&errand->transfer);
}

static int verdict(const struct errand *errand)
{
    const struct file_collective *collective = &errand->collective;
    TRY(errand->access.refusal);
    if (collective->failure.refusal)
        return fail(collective->failure.refusal,
                    "rank %d of the file's group could not take part; see the error there",
                    collective->culprit);
    int error_number =
        is_collective(errand) ? collective->failure.error_number : errand->transfer.error_number;
    if (!error_number)
        return MPI_SUCCESS;
    return fault_of_system(error_number, errand->transfer.is_write ? "write" : "read",
                           errand->access.file->name);
}

/* Runs in the program's thread, as it may call the program's conversion function. Gives the count
 * in the bytes of memory that a status holds. */
static int deliver(struct errand *errand, int64_t *bytes)
{
    const struct file_access *access = &errand->access;
    int error = verdict(errand);
    *bytes = errand->converted || (error && is_collective(errand)) ? 0 : errand->transfer.moved;
    if (errand->converted && !error) {
        if (errand->transfer.is_write)
            *bytes = access->count * access->type->size;
        else
            error =
                representation_decode(errand->representation, errand->converted,
                                      errand->transfer.moved, access->buffer, access->type, bytes);
    }
    free(errand->converted);
    errand->converted = NULL;
    return error;
}

int file_access_run(const struct file_access *access, struct outcome *outcome)
{
    struct errand errand = {0};
    prepare(&errand, access, false);
    struct wait wait = wait_for(WAIT_COLLECTIVE, access->file->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (enum task_result result; (result = advance(&errand)) != TASK_FINISHED;) {
        if (result == TASK_IDLE)
            progress_wait(&wait);
        else
            wait.waiter = (struct waiter){0};
    }
    *outcome = OUTCOME_EMPTY;
    return deliver(&errand, &outcome->bytes);
}

static enum task_result advance_task(struct task *task)
{
    struct errand *errand = CONTAINER_OF(task, struct errand, task);
    enum task_result result = advance(errand);
    if (result == TASK_FINISHED) {
        /* Pairs with the acquire in file_finish_accesses. */
        atomic_fetch_sub_explicit(&errand->access.file->accesses_under_way, 1,
                                  memory_order_release);
        request_complete(errand->request);
    }
    return result;
}

static int report_errand(struct request *request)
{
    struct errand *errand = request->state;
    if (errand->request) {
        errand->request = NULL; /* a request may be shown more than once */
        request->outcome.error = deliver(errand, &request->outcome.bytes);
    }
    return MPI_SUCCESS;
}

/* The standard lets a cancellation come too late, and here it always does. */
static int cancel_errand(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static int destroy_errand(struct request *request)
{
    struct errand *errand = request->state;
    /* The program freed the request without waiting, but the data is still its due. */
    if (errand->converted && !errand->transfer.is_write)
        report_errand(request);
    if (errand->access.type)
        datatype_release(errand->access.type);
    file_release(errand->access.file);
    free(errand->converted);
    free(errand);
    return MPI_SUCCESS;
}

static const struct request_class errand_class = {
    .cancel = cancel_errand, .report = report_errand, .destroy = destroy_errand};

int file_access_start(const struct file_access *access, struct request **request)
{
    struct file *file = access->file;
    struct errand *errand = memory_zeroed(1, sizeof *errand);
    prepare(errand, access, true);
    int refusal = errand->access.refusal;
    if (access->type)
        datatype_retain(access->type);
    object_retain(&file->object);
    atomic_fetch_add_explicit(&file->accesses_under_way, 1, memory_order_relaxed);

    struct request *started = errand->request = request_create(&errand_class, &file->object);
    started->state = errand;
    errand->task = (struct task){.advance = advance_task, .is_external = true};
    if (advance_task(&errand->task) != TASK_FINISHED)
        progress_add_task(&errand->task);
    if (refusal)
        request_free(started);
    else
        *request = started;
    return refusal;
}

int file_access_begin_split(const struct file_access *access)
{
    struct file *file = access->file;
    if (file->split)
        return fail(MPI_ERR_IO, "a split collective is under way on '%.200s'; end that first",
                    file->name);
    file->split_kind = access->kind;
    return file_access_start(access, &file->split);
}

int file_access_end_split(struct file *file, int kind, struct outcome *outcome)
{
    struct request *request = file->split;
    *outcome = OUTCOME_EMPTY;
    if (!request || file->split_kind != kind)
        return fail(MPI_ERR_IO,
                    "no such split collective is under way on '%.200s'; call its "
                    "_begin first",
                    file->name);
    file->split = NULL;
    return request_await(request, outcome);
}
