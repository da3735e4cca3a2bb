#include "rma/batch.h"

#include "base/error.h"
#include "base/settings.h"
#include "rma/gate.h"
#include "rma/mailbox.h"
#include "shm/cross_copy.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* From here on, a system call of its own costs a put or get less than being copied thrice. */
    UNQUEUED_BYTES = 4 * KIB,
    LARGEST_COMMAND = COMMANDS_BYTES - CACHE_LINE,
};

static _Atomic(struct batch *) *slot_of(struct win *win, int rank)
{
    return &win->batches[(unsigned)rank % BATCHES_PER_WINDOW];
}

static COLD struct batch *make_batch(struct win *win, int rank)
{
    struct batch *batch = aligned_alloc(CACHE_LINE, sizeof *batch), *first = NULL;
    if (!batch)
        die("no memory is left for a queue of one-sided operations");
    memset(batch, 0, offsetof(struct batch, commands));
    batch->win = win;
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
    if (cause == ESRCH)
        return fail(MPI_ERR_OTHER,
                    "rank %d has ended; have it call MPI_Win_free, which waits for the others",
                    rank);
    return fail(MPI_ERR_OTHER,
                "the kernel no longer lets this process reach rank %d's memory (%s); set "
                "HEARTH_CROSS_COPY=off",
                rank, strerror(cause));
}

static int run(struct batch *batch, struct commands commands)
{
    struct mailbox *mailbox = batch->win->targets[batch->rank].mailbox;
    struct peer *peer = win_peer(batch->win, batch->rank);
    if (!cross_copy_works(peer)) {
        mailbox_insist(mailbox, commands);
        return 0;
    }
    if (mailbox_offer(mailbox, peer, commands))
        return 0;
    int cause = commands_run_across(commands, peer, batch->scratch);
    /* A system call is no memory barrier, and a flush is followed by none. */
    atomic_thread_fence(memory_order_seq_cst);
    return cause;
}

int batch_deliver(struct batch *batch)
{
    if (batch->commands_bytes == 0)
        return 0;
    const char *start = batch->commands, *end = start + batch->commands_bytes;
    struct gate *gate = batch->needs_gate ? gate_hold(batch->win, batch->rank) : NULL;
    int cause = run(batch, (struct commands){(const void *)start, (const void *)end});
    if (gate)
        gate_release(gate);
    batch->commands_bytes = batch->results_bytes = 0;
    batch->needs_gate = false;
    return cause;
}

static int add_command(struct batch *batch, const struct update *update, uint64_t address,
                       const char *operand, char *result, int64_t bytes)
{
    size_t size = command_size(update->action, bytes), results = result ? bytes : 0;
    if (unlikely(batch->commands_bytes + size > COMMANDS_BYTES ||
                 batch->results_bytes + results > COMMANDS_BYTES))
        TRY(batch_deliver(batch));
    struct command *command = (void *)(batch->commands + batch->commands_bytes);
    *command = (struct command){address, result, bytes, .action = update->action};
    if (update->action == ACTION_COMBINE) {
        command->op = update->op->object.index;
        command->element = update->element->object.index;
    }
    if (update->action != ACTION_KEEP)
        update_copy(command->operand, operand, action_operand_bytes(update->action, bytes));
    batch->commands_bytes += size;
    batch->results_bytes += results;
    batch->needs_gate |= update->element != NULL;
    return 0;
}

static NOINLINE int add_large(struct batch *batch, const struct update *update, uint64_t address,
                              const char *operand, char *result, int64_t bytes)
{
    struct peer *peer = win_peer(batch->win, batch->rank);
    if (!update->element && cross_copy_works(peer)) {
        TRY(batch_deliver(batch));
        return result ? cross_copy(peer, CROSS_READ, result, address, bytes)
                      : cross_copy(peer, CROSS_WRITE, (void *)operand, address, bytes);
    }
    int64_t step =
        LARGEST_COMMAND - (update->element ? LARGEST_COMMAND % update->element->size : 0);
    for (int64_t done = 0; done < bytes; done += step)
        TRY(add_command(batch, update, address + done, address_plus(operand, done),
                        result ? result + done : NULL, min64(step, bytes - done)));
    return 0;
}

int batch_add(struct batch *batch, const struct update *update, uint64_t address,
              const char *operand, char *result, int64_t bytes)
{
    if (bytes < UNQUEUED_BYTES)
        return add_command(batch, update, address, operand, result, bytes);
    return add_large(batch, update, address, operand, result, bytes);
}

/* One thread's use of a batch. */
struct turn {
    struct batch *batch;
    int rank;         /* after a failure, the target that could not be reached */
    batch_step *step; /* NULL to flush */
    const void *argument;
    int cause;
};

static int step_or_flush(const struct turn *turn)
{
    struct batch *batch = turn->batch;
    if (!turn->step)
        return turn->rank == MPI_ANY_SOURCE || turn->rank == batch->rank ? batch_deliver(batch) : 0;
    if (batch->rank != turn->rank)
        TRY(batch_deliver(batch));
    batch->rank = turn->rank;
    return turn->step(batch, turn->argument);
}

static void run_turn(void *argument)
{
    struct turn *turn = argument;
    turn->cause = step_or_flush(turn);
    turn->rank = turn->batch->rank;
}

static void serve_others_and_release(struct batch *batch)
{
    work_queue_run(&batch->handed_off);
    latch_release(&batch->latch);
}

/* The holder may leave without seeing the work, so the thread also keeps trying for the latch. */
static NOINLINE void hand_off(struct turn *turn)
{
    struct batch *batch = turn->batch;
    struct work work = {.run = run_turn, .argument = turn};
    work_queue_push(&batch->handed_off, &work);
    for (struct wait wait = brief_wait(); !work_is_done(&work);)
        if (latch_try_if_free(&batch->latch))
            serve_others_and_release(batch);
        else
            progress_wait(&wait);
}

static int take_turn(struct turn turn)
{
    bool holds_latch = latch_try(&turn.batch->latch);
    if (unlikely(!holds_latch) && settings.thread_model == THREAD_MODEL_HANDOFF) {
        hand_off(&turn);
    } else {
        if (unlikely(!holds_latch))
            latch_take_contended(&turn.batch->latch);
        run_turn(&turn);
        serve_others_and_release(turn.batch);
    }
    return turn.cause ? explain_failed_copy(turn.rank, turn.cause) : MPI_SUCCESS;
}

int batch_run_step(struct win *win, int rank, batch_step *step, const void *argument)
{
    struct batch *batch = atomic_load_explicit(slot_of(win, rank), memory_order_acquire);
    return take_turn((struct turn){likely(batch) ? batch : make_batch(win, rank), rank, step,
                                   .argument = argument});
}

/* Takes a turn even if the batch looks empty: another thread may be delivering it. */
static int flush_slot(_Atomic(struct batch *) *slot, int rank)
{
    struct batch *batch = atomic_load_explicit(slot, memory_order_acquire);
    return batch ? take_turn((struct turn){.batch = batch, .rank = rank}) : MPI_SUCCESS;
}

int batch_flush(struct win *win, int rank)
{
    return flush_slot(slot_of(win, rank), rank);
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
