#include "rma/batch.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "copy/cma.h"
#include "rma/gate.h"
#include "wait/hand_off.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* From here on, an exchange of its own costs an operation less than a further copy. */
    UNQUEUED_BYTES = 16 * KIB,
    /* What is done at a time, in either way. Contiguous elements divide both. */
    QUEUED_STEP = COMMANDS_BYTES - CACHE_LINE,
    UNQUEUED_STEP = 256 * KIB,
    FURTHER_TRIES = 2,
};

_Static_assert(QUEUED_STEP <= UINT16_MAX, "a command can count its bytes");

static _Atomic(struct rma_batch *) *slot_of(struct win *win, int rank)
{
    return &win->batches[(unsigned)rank % BATCHES_PER_WINDOW];
}

/* For an empty batch. */
static void aim_at(struct rma_batch *batch, int rank)
{
    struct peer *peer = win_peer(batch->win, rank);
    batch->rank = rank;
    batch->route = (struct mailbox_route){batch->win->targets[rank].mailbox, peer,
                                          batch->win->members[rank], .must_run = !cma_works(peer)};
}

static COLD struct rma_batch *make_batch(struct win *win, int rank)
{
    struct rma_batch *batch = memory_untouched(CACHE_LINE, round_up(sizeof *batch, CACHE_LINE)),
                     *first = NULL;
    memset(batch, 0, offsetof(struct rma_batch, commands));
    batch->win = win;
    aim_at(batch, rank);
    if (atomic_compare_exchange_strong_explicit(slot_of(win, rank), &first, batch,
                                                memory_order_acq_rel, memory_order_acquire))
        return batch;
    free(batch);
    return first;
}

static COLD int explain_failed_copy(int rank, int cause)
{
    if (cause == EFAULT)
        return fail(MPI_ERR_BUFFER,
                    "the origin's buffer or rank %d's window is not valid memory; keep both "
                    "allocated, and writable, while they are in use",
                    rank);
    return fail(MPI_ERR_OTHER,
                "rank %d has ended; have it call MPI_Win_free, which waits for the others", rank);
}

/* Whether the target must do what CMA has failed to. Its pid is gone when its main thread is. */
static bool falls_to_target(const struct peer *peer, int cause)
{
    return cause && cause != EFAULT &&
           (cause != ESRCH ||
            atomic_load_explicit(&peer->record->state, memory_order_relaxed) == RANK_RUNNING);
}

/* With the gate held, if they need it. */
static int run_by_system_calls(struct rma_batch *batch, struct rma_commands commands)
{
    struct mailbox_route route = {batch->route.mailbox, batch->route.target, .must_run = true};
    if (!batch->route.must_run) {
        int cause = commands_run_across(&commands, route.target, batch->scratch);
        /* A system call is no memory barrier, and a flush is followed by none. */
        atomic_thread_fence(memory_order_seq_cst);
        if (!falls_to_target(route.target, cause))
            return cause;
    }
    while (!mailbox_run(&route, commands, batch->results_bytes))
        continue; /* an origin that has CMA gave up, just ahead in the queue */
    return 0;
}

/* While an origin holds the gate, the target refuses all others. So as long as the target is
 * polling, an origin only waits for the gate to be free, which also closes it, and asks again. */
static NOINLINE int run_otherwise(struct rma_batch *batch, struct rma_commands commands)
{
    const struct mailbox_route *route = &batch->route;
    batch->route.must_run = !cma_works(route->target); /* it can stop working at any time */
    if (!route->needs_gate)
        return run_by_system_calls(batch, commands);
    struct gate *gate = gate_hold(batch->win, batch->rank, GATE_ALL_ZONES);
    for (int tries = 0; tries < FURTHER_TRIES && mailbox_is_available(route); tries++) {
        gate_release(gate);
        if (mailbox_run(route, commands, batch->results_bytes))
            return 0;
        gate = gate_hold(batch->win, batch->rank, GATE_ALL_ZONES);
    }
    int cause = run_by_system_calls(batch, commands);
    gate_release(gate);
    return cause;
}

static struct rma_commands queued_in(const struct rma_batch *batch)
{
    return commands_at(batch->commands, batch->commands_bytes);
}

static void make_empty(struct rma_batch *batch)
{
    batch->commands_bytes = batch->results_bytes = 0;
    batch->route.needs_gate = false;
}

ALWAYS_INLINE int finish_delivery(struct rma_batch *batch, bool has_run)
{
    int cause = likely(has_run) ? 0 : run_otherwise(batch, queued_in(batch));
    make_empty(batch);
    return cause;
}

int batch_deliver(struct rma_batch *batch)
{
    if (batch->commands_bytes == 0)
        return 0;
    return finish_delivery(batch,
                           mailbox_run(&batch->route, queued_in(batch), batch->results_bytes));
}

ALWAYS_INLINE bool has_room(const struct rma_batch *batch, const struct rma_operation *operation,
                            int offsets)
{
    size_t bytes =
        command_size(operation->update->action, operation->bytes) + offsets * sizeof(int64_t);
    return batch->commands_bytes + bytes <= COMMANDS_BYTES &&
           batch->results_bytes + (operation->result ? operation->bytes : 0) <= COMMANDS_BYTES;
}

ALWAYS_INLINE void append(struct rma_batch *batch, const struct rma_operation *operation)
{
    enum update_action action = operation->update->action;
    struct rma_command *command = (void *)(batch->commands + batch->commands_bytes);
    command_describe(command, operation);
    batch->commands_bytes += command_size(action, operation->bytes);
    batch->results_bytes += operation->result ? operation->bytes : 0;
    if (operation->update->element)
        batch->route.needs_gate = true;
    if (action != UPDATE_NO_OP)
        update_copy(command->operand, operation->operand,
                    update_operand_bytes(action, operation->bytes));
}

static int queue(struct rma_batch *batch, const struct rma_operation *operation)
{
    if (unlikely(!has_room(batch, operation, 0)))
        TRY(batch_deliver(batch));
    append(batch, operation);
    return 0;
}

static int queue_in_steps(struct rma_batch *batch, const struct rma_operation *operation,
                          int64_t done)
{
    for (; done < operation->bytes; done += QUEUED_STEP) {
        struct rma_operation part = rma_operation_part(operation, done, QUEUED_STEP);
        TRY(queue(batch, &part));
    }
    return 0;
}

/* The target does what it can, and the origin the rest. */
static int run_unqueued(struct rma_batch *batch, struct peer *peer,
                        const struct rma_operation *operation)
{
    TRY(batch_deliver(batch));
    struct mailbox_route route = batch->route;
    route.needs_gate = operation->update->element;
    int64_t done = mailbox_run_chunks(&route, operation);
    if (route.needs_gate)
        return queue_in_steps(batch, operation, done);
    struct rma_operation rest = rma_operation_part(operation, done, operation->bytes);
    if (rest.bytes == 0)
        return 0;
    int cause = rest.result
                    ? cma_copy(peer, CMA_READ, rest.result, rest.address, rest.bytes)
                    : cma_copy(peer, CMA_WRITE, (void *)rest.operand, rest.address, rest.bytes);
    return falls_to_target(peer, cause) ? queue_in_steps(batch, operation, done) : cause;
}

static NOINLINE int add_large(struct rma_batch *batch, const struct rma_operation *operation)
{
    struct peer *peer = batch->route.target;
    for (int64_t done = 0; done < operation->bytes; done += UNQUEUED_STEP) {
        if (!cma_works(peer))
            return queue_in_steps(batch, operation, done);
        struct rma_operation part = rma_operation_part(operation, done, UNQUEUED_STEP);
        TRY(run_unqueued(batch, peer, &part));
    }
    return 0;
}

int batch_add(struct rma_batch *batch, const struct rma_operation *operation)
{
    return likely(operation->bytes < UNQUEUED_BYTES) ? queue(batch, operation)
                                                     : add_large(batch, operation);
}

int batch_add_scattered(struct rma_batch *batch, const struct rma_operation *operation,
                        const struct datatype_fragment *runs, int count)
{
    if (unlikely(!has_room(batch, operation, count)))
        TRY(batch_deliver(batch));
    struct rma_command *command = (void *)(batch->commands + batch->commands_bytes);
    append(batch, operation);
    command_scatter(command, runs, count);
    batch->commands_bytes += command->offsets * sizeof(int64_t);
    return 0;
}

/* One thread's use of a batch. */
struct batch_turn {
    struct rma_batch *batch;
    int rank;         /* after a failure, the target that could not be reached */
    batch_step *step; /* NULL to flush */
    const void *argument;
    int cause;
};

ALWAYS_INLINE int step_or_flush(const struct batch_turn *turn)
{
    struct rma_batch *batch = turn->batch;
    if (!turn->step)
        return turn->rank == MPI_ANY_SOURCE || turn->rank == batch->rank ? batch_deliver(batch) : 0;
    if (batch->rank != turn->rank) {
        TRY(batch_deliver(batch));
        aim_at(batch, turn->rank);
    }
    return turn->step(batch, turn->argument);
}

static void run_turn(void *argument)
{
    struct batch_turn *turn = argument;
    turn->cause = step_or_flush(turn);
    turn->rank = turn->batch->rank;
}

static inline void serve_others_and_release(struct rma_batch *batch)
{
    work_queue_run(&batch->handed_off);
    spinlock_release(&batch->lock);
}

static bool try_serve(void *owner)
{
    struct rma_batch *batch = owner;
    if (!spinlock_try_if_free(&batch->lock))
        return false;
    serve_others_and_release(batch);
    return true;
}

static NOINLINE int take_contended_turn(struct batch_turn turn)
{
    if (settings.thread_model == THREAD_MODEL_HANDOFF) {
        hand_off(&turn.batch->handed_off, run_turn, &turn, try_serve, turn.batch);
    } else {
        spinlock_take_contended(&turn.batch->lock);
        run_turn(&turn);
        serve_others_and_release(turn.batch);
    }
    return turn.cause ? explain_failed_copy(turn.rank, turn.cause) : MPI_SUCCESS;
}

ALWAYS_INLINE int take_turn(struct batch_turn turn)
{
    if (unlikely(!spinlock_try(&turn.batch->lock)))
        return take_contended_turn(turn);
    int cause = step_or_flush(&turn), rank = turn.batch->rank;
    serve_others_and_release(turn.batch);
    return cause ? explain_failed_copy(rank, cause) : MPI_SUCCESS;
}

/* Holds the target's batch if that takes no wait, and it has room. Otherwise gives NULL. Releasing
 * the spinlock is then enough: threads that have handed work off also try for it themselves. */
ALWAYS_INLINE struct rma_batch *try_hold_for(struct win *win, int rank,
                                             const struct rma_operation *operation)
{
    struct rma_batch *batch = atomic_load_explicit(slot_of(win, rank), memory_order_acquire);
    if (unlikely(!batch || operation->bytes >= UNQUEUED_BYTES || !spinlock_try(&batch->lock)))
        return NULL;
    if (likely(batch->rank == rank && has_room(batch, operation, 0)))
        return batch;
    spinlock_release(&batch->lock);
    return NULL;
}

bool batch_try_transfer(struct win *win, int rank, uint64_t address, enum update_action action,
                        char *buffer, int64_t bytes)
{
    struct update update = {.action = action};
    struct rma_operation operation = {&update, address, buffer,
                                      action == UPDATE_NO_OP ? buffer : NULL, bytes};
    struct rma_batch *batch = try_hold_for(win, rank, &operation);
    if (unlikely(!batch))
        return false;
    append(batch, &operation);
    spinlock_release(&batch->lock);
    return true;
}

/* For an empty batch. System calls are left to the slow path, since they can fail. */
ALWAYS_INLINE bool try_fetch_alone(struct rma_batch *batch, const struct rma_operation *operation)
{
    if (!mailbox_is_available(&batch->route))
        return false;
    append(batch, operation);
    bool has_run = mailbox_run(&batch->route, queued_in(batch), batch->results_bytes);
    make_empty(batch);
    return has_run;
}

bool batch_try_update(struct win *win, int rank, const struct rma_operation *operation)
{
    struct rma_batch *batch = try_hold_for(win, rank, operation);
    if (unlikely(!batch))
        return false;
    bool is_done = true;
    if (operation->result)
        is_done = batch->commands_bytes == 0 && try_fetch_alone(batch, operation);
    else
        append(batch, operation);
    spinlock_release(&batch->lock);
    return is_done;
}

int batch_run_step(struct win *win, int rank, batch_step *step, const void *argument)
{
    struct rma_batch *batch = atomic_load_explicit(slot_of(win, rank), memory_order_acquire);
    return take_turn((struct batch_turn){likely(batch) ? batch : make_batch(win, rank), rank, step,
                                         .argument = argument});
}

/* Takes a turn even if the batch looks empty: another thread may be delivering it. */
static inline int flush_slot(_Atomic(struct rma_batch *) *slot, int rank)
{
    struct rma_batch *batch = atomic_load_explicit(slot, memory_order_acquire);
    return batch ? take_turn((struct batch_turn){.batch = batch, .rank = rank}) : MPI_SUCCESS;
}

int batch_flush(struct win *win, int rank)
{
    return flush_slot(slot_of(win, rank), rank);
}

struct last_delivery {
    bool *has_notified;
};

static int deliver_last(struct rma_batch *batch, const void *argument)
{
    bool *has_notified = ((const struct last_delivery *)argument)->has_notified;
    if (batch->commands_bytes == 0 || batch->win->rank >= UINT16_MAX)
        return batch_deliver(batch);
    struct mailbox_route route = batch->route;
    route.completing = batch->win->rank + 1;
    *has_notified = mailbox_run(&route, queued_in(batch), batch->results_bytes);
    return finish_delivery(batch, *has_notified);
}

int batch_complete(struct win *win, int rank, bool *has_notified)
{
    struct rma_batch *batch = atomic_load_explicit(slot_of(win, rank), memory_order_acquire);
    *has_notified = false;
    /* No other thread is in the epoch any more, and so none changes the batch's rank. */
    if (!batch || batch->rank != rank)
        return MPI_SUCCESS;
    struct last_delivery last = {has_notified};
    return take_turn((struct batch_turn){batch, rank, deliver_last, .argument = &last});
}

int batches_flush_all(struct win *win)
{
    int first_error = MPI_SUCCESS;
    for (int i = 0; i < BATCHES_PER_WINDOW && i < win->size; i++) {
        int error = flush_slot(&win->batches[i], MPI_ANY_SOURCE);
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

void batches_free(struct win *win)
{
    for (int i = 0; i < BATCHES_PER_WINDOW; i++)
        free(atomic_load_explicit(&win->batches[i], memory_order_relaxed));
}
