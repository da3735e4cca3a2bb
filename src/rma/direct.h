/* Operations on memory that the origin has mapped. They are complete when they return. */
#ifndef HEARTH_RMA_DIRECT_H
#define HEARTH_RMA_DIRECT_H

#include "rma/access.h"
#include "rma/gate.h"

void direct_run(const struct access *access);

/* An atomic update of one element for which update_fits_word holds. */
ALWAYS_INLINE void direct_update_word(struct win *win, int rank, const struct update *update,
                                      void *target, const void *operand, void *result)
{
    if (gate_try_pass(win, rank)) {
        update_word_atomically(*update, target, operand, result);
        gate_end_pass(win);
        return;
    }
    struct gate *gate = gate_hold(win, rank);
    update_word(update, target, operand, result);
    gate_release_after_word(win, gate);
}

#endif
