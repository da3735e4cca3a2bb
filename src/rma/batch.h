/* Operations on a target's remote memory queue in a *batch*, and are *delivered* together and in
 * order: when it is full, or at a flush, an unlock or the end of an epoch. So an epoch of small
 * operations costs one exchange, and completing it needs none of its own.
 *
 * A window has a few batches, which targets share by rank. A thread that finds one in use waits for
 * its spinlock or, in the hand-off thread model, has the holder run its *step*. Spinlocks are taken
 * in the order batch, gate, bulk area. */
#ifndef HEARTH_RMA_BATCH_H
#define HEARTH_RMA_BATCH_H

#include "queues/work_queue.h"
#include "rma/mailbox_origin.h"
#include "rma/win.h"

struct rma_batch {
    struct spinlock lock;
    struct work_queue handed_off;
    struct win *win;
    int rank;
    struct mailbox_route route; /* to that rank; it needs the gate once an accumulate is queued */
    size_t commands_bytes, results_bytes;
    _Alignas(CACHE_LINE) char commands[COMMANDS_BYTES];
    char scratch[COMMANDS_BYTES];
};

/* A step may run in any thread, and an error's description belongs to one. So a step and what it
 * calls here return 0 or an errno value. */
typedef int batch_step(struct rma_batch *batch, const void *argument);

/* The operand is used at once, and the result is written by the delivery at the latest. */
int batch_add(struct rma_batch *batch, const struct rma_operation *operation);
/* As command_scatter; the operation has the bytes of all the runs. */
int batch_add_scattered(struct rma_batch *batch, const struct rma_operation *operation,
                        const struct datatype_fragment *runs, int count);
int batch_deliver(struct rma_batch *batch);

/* Queues a small put or get, if that takes neither a wait nor a delivery. */
bool batch_try_transfer(struct win *win, int rank, uint64_t address, enum update_action action,
                        char *buffer, int64_t bytes);

/* The same for an atomic update. One that fetches is delivered, if a polling target takes it. */
bool batch_try_update(struct win *win, int rank, const struct rma_operation *operation);

/* Runs a step on the target's batch, after delivering what that held for another target. This and
 * the flushes return an error class. */
int batch_run_step(struct win *win, int rank, batch_step *step, const void *argument);
int batch_flush(struct win *win, int rank);
/* The flush of MPI_Win_complete. A target that runs the delivery also notes the complete itself. */
int batch_complete(struct win *win, int rank, bool *has_notified);
int batches_flush_all(struct win *win);

void batches_free(struct win *win);

#endif
