/* Every one-sided operation is an *update* of the target's bytes: it may first copy them to a
 * *result*, and then acts on them with an *operand*. A put replaces; a get keeps. */
#ifndef HEARTH_RMA_UPDATE_H
#define HEARTH_RMA_UPDATE_H

#include "datatype/op.h"
#include "shm/copy.h"

#include <mpi.h>

enum action {
    ACTION_KEEP,
    ACTION_REPLACE,
    ACTION_COMBINE,
    ACTION_SWAP_IF_EQUAL, /* on one element; the operand is the new value, then the expected one */
};

struct update {
    enum action action;
    const struct datatype *element; /* the predefined type; NULL unless the update is atomic */
    const struct op *op;            /* for ACTION_COMBINE */
    op_kernel *kernel;              /* likewise */
};

static inline int64_t action_operand_bytes(enum action action, int64_t bytes)
{
    return action == ACTION_KEEP ? 0 : action == ACTION_SWAP_IF_EQUAL ? 2 * bytes : bytes;
}

/* False if accumulates cannot use this operation on this predefined type. */
static inline bool update_from_op(struct update *update, const struct op *op,
                                  const struct datatype *element)
{
    *update = (struct update){ACTION_COMBINE, element, op, NULL};
    if (op->object.index == (uintptr_t)MPI_REPLACE)
        update->action = ACTION_REPLACE;
    else if (op->object.index == (uintptr_t)MPI_NO_OP)
        update->action = ACTION_KEEP;
    else
        update->kernel = op_find_kernel(op, element);
    return update->kernel || update->action != ACTION_COMBINE;
}

/* Stores a word exactly once, so that a target which polls it and resets it sees it only once. */
ALWAYS_INLINE void update_copy(void *to, const void *from, size_t bytes)
{
    if (likely(bytes == sizeof(uint64_t)))
        memcpy(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (bytes <= COPY_SMALL_BYTES)
        memmove(to, from, bytes);
    else
        copy_bytes(to, from, bytes);
}

/* All three are streams of whole elements, at any alignment. `result` may be NULL. Not atomic. */
void update_apply(const struct update *update, void *target, const void *operand, void *result,
                  int64_t bytes);

/* The same for one element with no padding, and without a call in the common case. */
ALWAYS_INLINE void update_apply_one(const struct update *update, void *target, const void *operand,
                                    void *result)
{
    if (update->action != ACTION_COMBINE) {
        update_apply(update, target, operand, result, update->element->size);
        return;
    }
    if (result)
        update_copy(result, target, update->element->size);
    update->kernel(target, operand, target, 1);
}

/* True if the processor can update one element of this type at this address atomically. */
static inline bool update_fits_word(const struct datatype *element, const void *target)
{
    uint64_t size = element->size;
    return size <= sizeof(uint64_t) && ((size | (uintptr_t)target) & (size - 1)) == 0;
}

void update_word_atomically(const struct update *update, void *target, const void *operand,
                            void *result);

#endif
