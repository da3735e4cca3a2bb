/* Every one-sided operation is an *update* of the target's bytes: it may first copy them to a
 * *result*, and then acts on them with an *operand*. A put replaces; a get is a no-op. */
#ifndef HEARTH_RMA_UPDATE_H
#define HEARTH_RMA_UPDATE_H

#include "copy/copy.h"
#include "datatype/op.h"

#include <mpi.h>

enum update_action {
    UPDATE_NO_OP,
    UPDATE_REPLACE,
    UPDATE_COMBINE,
    UPDATE_COMPARE_AND_SWAP, /* of one element; the operand is the new value, then the expected */
};

struct update {
    enum update_action action;
    const struct datatype *element; /* the predefined type; NULL unless the update is atomic */
    const struct op *op;            /* for UPDATE_COMBINE */
    op_kernel *kernel;              /* likewise */
};

static inline int64_t update_operand_bytes(enum update_action action, int64_t bytes)
{
    return action == UPDATE_NO_OP ? 0 : action == UPDATE_COMPARE_AND_SWAP ? 2 * bytes : bytes;
}

/* False if accumulates cannot use this operation on this predefined type. */
static inline bool update_from_op(struct update *update, const struct op *op,
                                  const struct datatype *element)
{
    *update = (struct update){UPDATE_COMBINE, element, op, op_find_kernel(op, element)};
    if (likely(!op->one_sided_only))
        return update->kernel != NULL;
    update->action = op->object.index == (uintptr_t)MPI_REPLACE ? UPDATE_REPLACE : UPDATE_NO_OP;
    return true;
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

/* True if the processor can update one element of this type at this address atomically. */
static inline bool update_fits_word(const struct datatype *element, const void *target)
{
    uint64_t size = element->size;
    return size <= sizeof(uint64_t) && ((size | (uintptr_t)target) & (size - 1)) == 0;
}

/* update_apply for one such element. */
ALWAYS_INLINE void update_word(const struct update *update, void *target, const void *operand,
                               void *result, size_t bytes)
{
    if (result)
        update_copy(result, target, bytes);
    if (likely(update->action == UPDATE_COMBINE))
        update->kernel(target, operand, target, 1);
    else if (update->action == UPDATE_REPLACE ||
             (update->action == UPDATE_COMPARE_AND_SWAP &&
              memcmp(target, (const char *)operand + bytes, bytes) == 0))
        update_copy(target, operand, bytes);
}

/* The same, with the processor's atomic instructions. */
void update_word_atomically(const struct update *update, void *target, const void *operand,
                            void *result);

void update_put_large(void *to, const void *from, size_t bytes);

/* Copies to memory that another process may or may not read soon. */
ALWAYS_INLINE void update_put(void *to, const void *from, size_t bytes)
{
    if (likely(bytes < COPY_LARGE_BYTES))
        update_copy(to, from, bytes);
    else
        update_put_large(to, from, bytes);
}

#endif
