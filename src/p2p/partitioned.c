#include "p2p/partitioned.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "p2p/progress.h"
#include "shm/heap.h"

#include <inttypes.h>
#include <stdlib.h>

struct partition_buffer {
    /* Written by the sender, once. */
    _Alignas(CACHE_LINE) int64_t bytes;
    int partitions;
    /* Written by the receiver. */
    _Alignas(CACHE_LINE) _Atomic uint32_t acknowledged_round;
    atomic_int users;
    /* The log, with an entry for each partition, and after that the data. */
    _Alignas(CACHE_LINE) _Atomic uint64_t
        log[]; /* the round in the high half, the partition in the low */
};

struct partitioned {
    struct task task;
    struct request *request;
    struct payload payload;
    int partitions;
    uint32_t round;
    struct route route;
    shared_address address;   /* of the board, in the sender's job */
    struct request *matching; /* the send or receive of that address */
    struct job *job;
    _Atomic(struct partition_buffer *) board; /* NULL until the receiver is matched */
    atomic_int log_position;                  /* of the next entry to write, or to read */
    _Atomic uint32_t *ready_round;            /* the sender's, by partition */
    _Atomic int64_t *bytes_arrived;           /* the receiver's, by its own partitions */
    struct partitioned *next_abandoned;
};

/* Requests that were freed before their match. They keep their places in the order of matching. */
FORK_SAFE_MUTEX(lock);
static struct partitioned *abandoned;
static size_t abandoned_count, abandoned_before_reaping;

static size_t board_header_bytes(int partitions)
{
    return round_up(sizeof(struct partition_buffer) + partitions * sizeof(uint64_t), CACHE_LINE);
}

static int64_t partition_bytes(int64_t bytes, int partitions)
{
    return partitions ? bytes / partitions : 0;
}

static char *board_data(struct partition_buffer *board, int64_t offset)
{
    return (char *)board + board_header_bytes(board->partitions) + offset;
}

static struct partition_buffer *board_of(const struct partitioned *self)
{
    /* Pairs with the release in open_board. */
    return atomic_load_explicit(&self->board, memory_order_acquire);
}

static struct peer *other_end(const struct partitioned *self)
{
    return self->route.comm->peers[self->route.rank];
}

static enum task_result advance_send(struct task *task)
{
    struct partitioned *self = CONTAINER_OF(task, struct partitioned, task);
    uint32_t acknowledged =
        atomic_load_explicit(&board_of(self)->acknowledged_round, memory_order_acquire);
    /* With no partitions the receiver can be rounds ahead. */
    if ((int32_t)(acknowledged - self->round) < 0)
        return TASK_IDLE;
    request_complete(self->request);
    return TASK_FINISHED;
}

static void open_board(struct partitioned *self)
{
    struct partition_buffer *board = job_at(self->job, self->address);
    atomic_store_explicit(&self->board, board, memory_order_release);
}

/* The two ends may cut the data differently. */
static void count_arrival(struct partitioned *self, int64_t offset, int64_t end)
{
    int64_t own = partition_bytes(self->payload.bytes, self->partitions);
    for (int64_t i = offset / own; i * own < end; i++) {
        int64_t arrived = atomic_load_explicit(&self->bytes_arrived[i], memory_order_relaxed) +
                          min64(end, (i + 1) * own) - max64(offset, i * own);
        /* Pairs with the acquire in has_arrived. */
        atomic_store_explicit(&self->bytes_arrived[i], arrived, memory_order_release);
    }
}

static bool copy_if_logged(struct partitioned *self, struct partition_buffer *board, int position)
{
    /* Pairs with the release in partitioned_ready. */
    uint64_t entry = atomic_load_explicit(&board->log[position], memory_order_acquire);
    if (entry >> 32 != self->round)
        return false;
    int64_t bytes = partition_bytes(board->bytes, board->partitions);
    int64_t offset = (uint32_t)entry * bytes;
    bytes = min64(bytes, self->payload.bytes - offset);
    if (bytes > 0) {
        payload_write(&self->payload, offset, board_data(board, offset), bytes);
        count_arrival(self, offset, offset + bytes);
    }
    return true;
}

static void finish_round(struct partitioned *self, struct partition_buffer *board)
{
    self->request->outcome = (struct outcome){
        .source = self->route.rank,
        .tag = self->route.tag,
        .error = board->bytes > self->payload.bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
        .bytes = min64(board->bytes, self->payload.bytes)};
    atomic_store_explicit(&board->acknowledged_round, self->round, memory_order_release);
    peer_wake(other_end(self));
    request_complete(self->request);
}

static enum task_result advance_receive(struct task *task)
{
    struct partitioned *self = CONTAINER_OF(task, struct partitioned, task);
    if (!board_of(self)) {
        if (!request_is_complete(self->matching))
            return TASK_IDLE;
        open_board(self);
    }
    struct partition_buffer *board = board_of(self);
    int before = atomic_load_explicit(&self->log_position, memory_order_relaxed), position = before;
    while (position < board->partitions && copy_if_logged(self, board, position))
        position++;
    atomic_store_explicit(&self->log_position, position, memory_order_relaxed);
    if (position < board->partitions)
        return position > before ? TASK_ADVANCED : TASK_IDLE;
    finish_round(self, board);
    return TASK_FINISHED;
}

static int start(struct request *request)
{
    struct partitioned *self = request->state;
    self->round++;
    atomic_store_explicit(&self->log_position, 0, memory_order_relaxed);
    for (int i = 0; self->bytes_arrived && i < self->partitions; i++)
        atomic_store_explicit(&self->bytes_arrived[i], 0, memory_order_relaxed);
    if (self->route.rank != MPI_PROC_NULL) {
        progress_add_task(&self->task);
        return MPI_SUCCESS;
    }
    request->outcome.source = MPI_PROC_NULL;
    request_complete(request);
    return MPI_SUCCESS;
}

static int report_receive(struct request *request)
{
    struct partitioned *self = request->state;
    if (!request->outcome.error)
        return MPI_SUCCESS;
    return fail(MPI_ERR_TRUNCATE,
                "the partitioned send has %" PRId64 " bytes, but the receive has room for %" PRId64
                "; give both the same total",
                board_of(self)->bytes, self->payload.bytes);
}

static void leave_board(struct partitioned *self)
{
    struct partition_buffer *board = board_of(self);
    if (board && atomic_fetch_sub_explicit(&board->users, 1, memory_order_acq_rel) == 1)
        heap_free(self->job, self->address, board_header_bytes(board->partitions) + board->bytes);
}

static void dispose(struct partitioned *self)
{
    request_await(self->matching, NULL);
    if (!board_of(self) && self->address)
        open_board(self);
    leave_board(self);
    payload_release(&self->payload);
    free(self);
}

static void abandon(struct partitioned *self)
{
    pthread_mutex_lock(&lock);
    self->next_abandoned = abandoned;
    abandoned = self;
    abandoned_count++;
    pthread_mutex_unlock(&lock);
}

/* Unless it is `for_good`, only once the list has doubled. */
static void reap_abandoned(bool for_good)
{
    pthread_mutex_lock(&lock);
    struct partitioned *taken = NULL;
    if (for_good || abandoned_count > abandoned_before_reaping) {
        taken = abandoned;
        abandoned = NULL;
        abandoned_count = 0;
    }
    pthread_mutex_unlock(&lock);
    if (!taken)
        return;
    progress_advance(0);
    for (struct partitioned *next; taken; taken = next) {
        next = taken->next_abandoned;
        if (for_good)
            request_cancel(taken->matching);
        (for_good || request_is_complete(taken->matching) ? dispose : abandon)(taken);
    }
    pthread_mutex_lock(&lock);
    abandoned_before_reaping = 2 * abandoned_count;
    pthread_mutex_unlock(&lock);
}

static void give_up_abandoned(void)
{
    reap_abandoned(true);
}

static int destroy(struct request *request)
{
    struct partitioned *self = request->state;
    comm_release(self->route.comm);
    free(self->ready_round);
    free(self->bytes_arrived);
    if (fork_depth()) /* the match and the board are the rank's */
        return MPI_SUCCESS;
    if (request_is_complete(self->matching)) {
        dispose(self);
    } else {
        abandon(self);
        cleanup_add(give_up_abandoned);
    }
    reap_abandoned(false);
    return MPI_SUCCESS;
}

static bool is_send(const struct partitioned *self)
{
    return self->task.advance == advance_send;
}

static void explain(const struct request *request, struct wait *wait)
{
    const struct partitioned *self = request->state;
    wait->kind = is_send(self) ? WAIT_PARTITIONS_TAKEN : WAIT_PARTITIONS;
    wait->rank = self->route.rank;
    wait->tag = self->route.tag;
}

static const struct request_class send_class = {
    .start = start, .destroy = destroy, .explain = explain, .has_task = true};
static const struct request_class receive_class = {.start = start,
                                                   .report = report_receive,
                                                   .destroy = destroy,
                                                   .explain = explain,
                                                   .has_task = true};

static struct partitioned *create(const struct request_class *class, const struct payload *payload,
                                  int partitions, const struct route *route)
{
    struct partitioned *self = memory_zeroed(1, sizeof *self);
    self->task.advance = class == &send_class ? advance_send : advance_receive;
    self->request = request_create_persistent(class, &comm_retain(route->comm)->object, self);
    self->payload = payload_retain(payload);
    self->partitions = partitions;
    self->route = (struct route){route->comm, route->rank, route->tag, TRAFFIC_PARTITIONED};
    return self;
}

int partitioned_create_send(const struct payload *payload, int partitions,
                            const struct route *route, struct request **request)
{
    shared_address address = 0;
    if (route->rank != MPI_PROC_NULL) {
        address = heap_allocate_zeroed(
            own_job, HEAP_BUFFERS, board_header_bytes(partitions) + payload->bytes,
            heap_node_between(own_peer, route->comm->peers[route->rank]));
        if (!address)
            return MPI_ERR_NO_MEM;
    }
    struct partitioned *self = create(&send_class, payload, partitions, route);
    if (address) {
        struct partition_buffer *board = job_at(own_job, address);
        board->bytes = payload->bytes;
        board->partitions = partitions;
        atomic_init(&board->users, 2);
        atomic_init(&self->board, board);
    }
    self->ready_round = memory_zeroed(partitions, sizeof *self->ready_round);
    self->job = own_job;
    self->address = address;
    struct payload invitation = payload_of_bytes(&self->address, sizeof self->address);
    self->matching = p2p_start_send(&invitation, &self->route, SEND_STANDARD);
    *request = self->request;
    return MPI_SUCCESS;
}

int partitioned_create_receive(const struct payload *payload, int partitions,
                               const struct route *route, struct request **request)
{
    struct partitioned *self = create(&receive_class, payload, partitions, route);
    self->bytes_arrived = memory_zeroed(partitions, sizeof *self->bytes_arrived);
    self->job = route->rank == MPI_PROC_NULL ? NULL : other_end(self)->job;
    struct payload invitation = payload_of_bytes(&self->address, sizeof self->address);
    self->matching = p2p_start_receive(&invitation, &self->route);
    *request = self->request;
    return MPI_SUCCESS;
}

const struct payload *partitioned_payload_behind(const struct operation *invitation)
{
    return &CONTAINER_OF(invitation->payload.base, struct partitioned, address)->payload;
}

static int check_partition(const struct request *request, bool sends, int partition)
{
    if (request->class->explain != explain || is_send(request->state) != sends)
        return fail(MPI_ERR_REQUEST, "the request was not made by %s",
                    sends ? "MPI_Psend_init" : "MPI_Precv_init");
    const struct partitioned *self = request->state;
    if (partition < 0 || partition >= self->partitions)
        return fail(MPI_ERR_ARG, "partition is %d, but the request has partitions 0 to %d",
                    partition, self->partitions - 1);
    return MPI_SUCCESS;
}

int partitioned_ready(struct request *request, int partition)
{
    TRY(check_partition(request, true, partition));
    struct partitioned *self = request->state;
    struct partition_buffer *board = board_of(self);
    if (request_state(request) == REQUEST_INACTIVE)
        return fail(MPI_ERR_REQUEST, "the request is not active; call MPI_Start first");
    if (!board)
        return MPI_SUCCESS;
    if (atomic_exchange_explicit(&self->ready_round[partition], self->round,
                                 memory_order_relaxed) == self->round)
        return fail(MPI_ERR_ARG, "partition %d is already ready; mark each once after MPI_Start",
                    partition);
    struct peer *receiver = other_end(self);
    int64_t bytes = partition_bytes(self->payload.bytes, self->partitions);
    payload_read(&self->payload, partition * bytes, board_data(board, partition * bytes), bytes);
    int position = atomic_fetch_add_explicit(&self->log_position, 1, memory_order_relaxed);
    /* The last touch of the request: the round cannot end before this. */
    atomic_store_explicit(&board->log[position], (uint64_t)self->round << 32 | partition,
                          memory_order_release);
    peer_wake(receiver);
    return MPI_SUCCESS;
}

static bool has_arrived(struct partitioned *self, int partition)
{
    int64_t own = partition_bytes(self->payload.bytes, self->partitions);
    return own > 0 &&
           atomic_load_explicit(&self->bytes_arrived[partition], memory_order_acquire) == own;
}

int partitioned_arrived(struct request *request, int partition, bool *arrived)
{
    TRY(check_partition(request, false, partition));
    struct partitioned *self = request->state;
    if (request_state(request) == REQUEST_ACTIVE && !has_arrived(self, partition))
        progress_poll(context_lane(self->route.comm->context));
    *arrived = request_state(request) != REQUEST_ACTIVE || has_arrived(self, partition);
    return MPI_SUCCESS;
}
