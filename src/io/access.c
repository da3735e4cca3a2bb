#include "io/access.h"

#include "base/memory.h"
#include "coll/coll.h"
#include "io/collective.h"
#include "io/fault.h"

#include <inttypes.h>
#include <stdlib.h>

/* An access while it is carried out. */
struct file_operation {
    struct file_access access;
    const struct representation *representation;
    char *converted; /* the data as it is stored, unless that is as it is in memory */
    struct file_transfer transfer;
    struct file_collective collective;
    struct task task;
    struct request *request;
};

static bool is_collective(const struct file_operation *operation)
{
    return operation->access.kind & ACCESS_ALL;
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

static int convert_memory(struct file_operation *operation)
{
    const struct file_access *access = &operation->access;
    int64_t size, bytes;
    TRY(representation_size(operation->representation, access->type, &size));
    if (__builtin_mul_overflow(access->count, size, &bytes) ||
        !(operation->converted = malloc((size_t)max64(bytes, 1))))
        return fail(MPI_ERR_NO_MEM, "there is no memory to convert the data; access less at once");
    operation->transfer.memory = payload_of_bytes(operation->converted, bytes);
    if (!operation->transfer.is_write)
        return MPI_SUCCESS;
    return representation_encode(operation->representation, access->buffer, access->count,
                                 access->type, operation->converted);
}

/* Says what is to be moved, and how many etypes that makes. */
static int choose_memory(struct file_operation *operation, int64_t *etypes)
{
    const struct file_access *access = &operation->access;
    TRY(access->refusal);
    TRY(check_mode(access->file, access->kind));
    if (representation_converts(operation->representation, operation->transfer.is_write))
        TRY(convert_memory(operation));
    else
        operation->transfer.memory = payload_of(access->buffer, access->count, access->type);

    int64_t bytes = operation->transfer.memory.bytes,
            unit = max64(access->file->view.etype_bytes, 1);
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
        start = atomic_fetch_add_explicit(&file->shared->pointer, before + etypes,
                                          memory_order_relaxed);
    TRY(coll_bcast(file->comm, &start, sizeof start, last));
    *offset = start + before;
    return MPI_SUCCESS;
}

static int choose_range(struct file_operation *operation)
{
    struct file *file = operation->access.file;
    int kind = operation->access.kind;
    int64_t etypes = 0, offset = operation->access.offset;
    int error = choose_memory(operation, &etypes);
    bool is_ordered = (kind & ACCESS_ORDERED) == ACCESS_ORDERED;
    if (is_ordered)
        TRY(place_in_rank_order(file, etypes, &offset));
    TRY(error);
    if (is_ordered || (kind & ACCESS_AT))
        return place_at(&operation->transfer, offset);
    return place_at_pointer(&operation->transfer,
                            kind & ACCESS_SHARED ? &file->shared->pointer : &file->pointer, etypes);
}

/* Always in the foreground: others must not wait for this rank's next call to get the lock. */
static void move_atomically(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    transfer->is_background = false;
    file_lock(file, transfer->is_write);
    file_transfer_advance(transfer);
    file_unlock(file, transfer->is_write);
}

/* Fills in a zeroed operation. One that is refused moves nothing, but runs like any other. */
static void prepare(struct file_operation *operation, const struct file_access *access,
                    bool is_background)
{
    struct file_transfer *transfer = &operation->transfer;
    operation->access = *access;
    operation->representation = access->file->view.representation;
    transfer->file = access->file;
    transfer->is_write = access->kind & ACCESS_WRITE;
    transfer->is_background = is_background;
    operation->access.refusal = choose_range(operation);
    transfer->has_stopped = operation->access.refusal != MPI_SUCCESS;
    if (access->file->is_atomic && file_transfer_remaining(transfer))
        move_atomically(transfer);
    if (is_collective(operation))
        file_collective_prepare(&operation->collective, transfer, operation->access.refusal);
}

static enum task_result advance(struct file_operation *operation)
{
    return is_collective(operation) ? file_collective_advance(&operation->collective)
                                    : file_transfer_advance(&operation->transfer);
}

static int error_of(const struct file_operation *operation)
{
    const struct file_collective *collective = &operation->collective;
    TRY(operation->access.refusal);
    if (collective->failure.refusal)
        return fail(collective->failure.refusal,
                    "rank %d of the file's group could not take part; see the error there",
                    collective->culprit);
    int error_number = is_collective(operation) ? collective->failure.error_number
                                                : operation->transfer.error_number;
    if (!error_number)
        return MPI_SUCCESS;
    return fault_of_system(error_number, operation->transfer.is_write ? "write" : "read",
                           operation->access.file->name);
}

/* Runs in the program's thread, as it may call the program's conversion function. Gives the count
 * in the bytes of memory that a status holds. */
static int deliver(struct file_operation *operation, int64_t *bytes)
{
    const struct file_access *access = &operation->access;
    int error = error_of(operation);
    *bytes =
        operation->converted || (error && is_collective(operation)) ? 0 : operation->transfer.moved;
    if (operation->converted && !error) {
        if (operation->transfer.is_write)
            *bytes = access->count * access->type->size;
        else
            error = representation_decode(operation->representation, operation->converted,
                                          operation->transfer.moved, access->buffer, access->type,
                                          bytes);
    }
    free(operation->converted);
    operation->converted = NULL;
    return error;
}

int file_access_run(const struct file_access *access, struct outcome *outcome)
{
    struct file_operation operation = {0};
    prepare(&operation, access, false);
    struct wait wait = wait_for(WAIT_COLLECTIVE, access->file->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (enum task_result result; (result = advance(&operation)) != TASK_FINISHED;) {
        if (result == TASK_IDLE)
            progress_wait(&wait);
        else
            wait.waiter = (struct waiter){0};
    }
    *outcome = OUTCOME_EMPTY;
    return deliver(&operation, &outcome->bytes);
}

static enum task_result advance_task(struct task *task)
{
    struct file_operation *operation = CONTAINER_OF(task, struct file_operation, task);
    enum task_result result = advance(operation);
    if (result == TASK_FINISHED) {
        /* Pairs with the acquire in file_finish_accesses. */
        atomic_fetch_sub_explicit(&operation->access.file->accesses_under_way, 1,
                                  memory_order_release);
        request_complete(operation->request);
    }
    return result;
}

static int report_operation(struct request *request)
{
    struct file_operation *operation = request->state;
    if (operation->request) {
        operation->request = NULL; /* a request may be shown more than once */
        request->outcome.error = deliver(operation, &request->outcome.bytes);
    }
    return MPI_SUCCESS;
}

/* The standard lets a cancellation come too late, and here it always does. */
static int cancel_operation(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static int destroy_operation(struct request *request)
{
    struct file_operation *operation = request->state;
    /* The program freed the request without waiting, but the data is still its due. */
    if (operation->converted && !operation->transfer.is_write)
        report_operation(request);
    if (operation->access.type)
        datatype_release(operation->access.type);
    file_release(operation->access.file);
    free(operation->converted);
    free(operation);
    return MPI_SUCCESS;
}

static const struct request_class operation_class = {
    .cancel = cancel_operation, .report = report_operation, .destroy = destroy_operation};

int file_access_start(const struct file_access *access, struct request **request)
{
    struct file *file = access->file;
    struct file_operation *operation = memory_zeroed(1, sizeof *operation);
    prepare(operation, access, true);
    int refusal = operation->access.refusal;
    if (access->type)
        datatype_retain(access->type);
    object_retain(&file->object);
    atomic_fetch_add_explicit(&file->accesses_under_way, 1, memory_order_relaxed);

    struct request *started = operation->request = request_create(&operation_class, &file->object);
    started->state = operation;
    operation->task = (struct task){.advance = advance_task, .is_external = true};
    if (advance_task(&operation->task) != TASK_FINISHED)
        progress_add_task(&operation->task);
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
