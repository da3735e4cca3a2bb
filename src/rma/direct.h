/* Operations on memory that the origin has mapped. They are complete when they return. */
#ifndef HEARTH_RMA_DIRECT_H
#define HEARTH_RMA_DIRECT_H

#include "rma/access.h"
#include "rma/gate.h"

void direct_run(const struct access *access);

/* An atomic update of contiguous elements of a contiguous type. `result` may be NULL. */
void direct_update(struct win *win, int rank, const struct update *update, char *target,
                   const char *operand, char *result, int64_t bytes);

/* The same for one word, by an origin that has the target to itself. It needs only the update's
 * action and kernel, and does nothing if it returns false. */
ALWAYS_INLINE bool direct_try_word(struct win *win, int rank, const struct update *update,
                                   void *target, const void *operand, void *result, size_t bytes)
{
    struct gate *gate = gate_try_hold_again(win, rank);
    if (unlikely(!gate))
        return false;
    update_word(update, target, operand, result, bytes);
    gate_release(gate);
    return true;
}

#endif
