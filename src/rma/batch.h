/* Operations on a target's remote memory queue in a *batch*, and are *delivered* together and in
 * order: when it is full, or at a flush, an unlock or the end of an epoch. So an epoch of small
 * operations costs one exchange, and completing it needs none of its own.
 *
 * A window has a few batches, which targets share by rank. Latches are taken in the order batch,
 * gate, mailbox. Functions that return int return an error class. */
#ifndef HEARTH_RMA_BATCH_H
#define HEARTH_RMA_BATCH_H

#include "rma/command.h"
#include "rma/win.h"

struct batch {
    struct latch latch;
    struct win *win;
    int rank;
    bool needs_gate;
    size_t commands_bytes, results_bytes;
    _Alignas(CACHE_LINE) char commands[COMMANDS_BYTES];
    char scratch[COMMANDS_BYTES];
};

/* Gives the caller the target's batch, after delivering what it held for another target. The
 * caller releases it, even after an error. */
int batch_take(struct win *win, int rank, struct batch **taken);

static inline void batch_release(struct batch *batch)
{
    latch_release(&batch->latch);
}

/* Queues an update of adjacent bytes, which are whole elements. The operand is used at once;
 * `result`, unless NULL, is written by the delivery. */
int batch_add(struct batch *batch, const struct update *update, uint64_t address,
              const char *operand, char *result, int64_t bytes);
int batch_deliver(struct batch *batch);

/* These take and release the batches themselves. */
int batch_flush(struct win *win, int rank);
int batches_flush_all(struct win *win);
void batches_free(struct win *win);

#endif
