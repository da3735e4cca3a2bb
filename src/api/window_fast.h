/* What the fast paths of one-sided operations share. They serve contiguous bytes, and whatever they
 * cannot vouch for they leave to the slow path, untouched. */
#ifndef HEARTH_API_WINDOW_FAST_H
#define HEARTH_API_WINDOW_FAST_H

#include "api/arguments.h"
#include "rma/direct.h"

/* The standard ABI keeps each kind's predefined handles in a range that starts with its null. */
enum { TYPE_HANDLES = 256, OP_HANDLES = 32 };

/* What the checks would find out about predefined handles. Zero means "take the slow path". */
struct predefined_facts {
    uint8_t sizes[TYPE_HANDLES], operands[TYPE_HANDLES]; /* of contiguous types */
    op_kernel *kernels[OP_HANDLES][OPERAND_COUNT];
};

extern struct predefined_facts predefined_facts HIDDEN;

/* Fills that in. Call it before making a window. */
void window_fast_prepare(void);

/* Fast paths are for a buffer and a target that are described in the same way. */
ALWAYS_INLINE bool ends_agree(const void *buffer, int64_t count, MPI_Datatype type,
                              int64_t target_count, MPI_Datatype target_type)
{
    return likely(count == target_count && type == target_type && is_address(buffer));
}

static inline uintptr_t type_number(MPI_Datatype type)
{
    return (uintptr_t)type - (uintptr_t)MPI_DATATYPE_NULL;
}

/* contiguous_size_by_object, but quicker for a predefined type. */
ALWAYS_INLINE int64_t contiguous_size_of(MPI_Datatype handle)
{
    if (likely(type_number(handle) < TYPE_HANDLES))
        return predefined_facts.sizes[type_number(handle)];
    return contiguous_size_by_object(handle);
}

/* A *transfer* is a put or a get, as its action says. */
bool try_remote_transfer(void *buffer, enum update_action action, int64_t bytes, int rank,
                         MPI_Aint displacement, struct win *win);

/* Unless `may_queue`, it is complete on return. */
ALWAYS_INLINE bool try_transfer(MPI_Win handle, int rank, MPI_Aint displacement, int64_t count,
                                MPI_Datatype type, enum update_action action, void *buffer,
                                bool may_queue)
{
    int64_t bytes = contiguous_bytes(count, contiguous_size_of(type));
    struct win *win = likely(bytes > 0) ? handle_object(handle, OBJECT_WIN) : NULL;
    if (unlikely(!win))
        return false;
    char *target = access_try_direct(win, rank, displacement, bytes);
    if (unlikely(!target))
        return may_queue && try_remote_transfer(buffer, action, bytes, rank, displacement, win);
    if (action == UPDATE_NO_OP)
        update_copy(buffer, target, bytes);
    else
        update_put(target, buffer, bytes);
    return true;
}

/* direct_update, for handles that are valid and go together. A null `op` compares and swaps. */
void update_by_handles(const void *operand, void *result, MPI_Datatype type, int rank, char *target,
                       MPI_Op op, struct win *win, int64_t bytes);
/* The same on remote memory. It does nothing if it returns false. */
bool try_remote_update(const void *operand, void *result, MPI_Datatype type, int rank,
                       MPI_Aint displacement, MPI_Op op, struct win *win, int64_t bytes);

/* An atomic update, once `update` has been vouched for. */
ALWAYS_INLINE bool try_update_bytes(MPI_Win handle, int rank, MPI_Aint displacement, int64_t bytes,
                                    bool is_word, MPI_Datatype type, MPI_Op op,
                                    struct update update, const void *operand, void *result)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    char *target = likely(win) ? access_try_direct(win, rank, displacement, bytes) : NULL;
    if (unlikely(!target))
        return win && try_remote_update(operand, result, type, rank, displacement, op, win, bytes);
    if (!is_word || unlikely(!direct_try_word(win, rank, &update, target, operand, result, bytes)))
        update_by_handles(operand, result, type, rank, target, op, win, bytes);
    return true;
}

/* The same, compiled for each common size of word. */
ALWAYS_INLINE bool try_update(MPI_Win win, int rank, MPI_Aint displacement, int64_t count,
                              MPI_Datatype type, MPI_Op op, struct update update,
                              const void *operand, void *result)
{
    int64_t size = predefined_facts.sizes[type_number(type)];
    if (likely(count == 1 && size == sizeof(uint64_t)))
        return try_update_bytes(win, rank, displacement, sizeof(uint64_t), true, type, op, update,
                                operand, result);
    if (count == 1 && size == sizeof(uint32_t))
        return try_update_bytes(win, rank, displacement, sizeof(uint32_t), true, type, op, update,
                                operand, result);
    int64_t bytes = contiguous_bytes(count, size);
    return bytes > 0 && try_update_bytes(win, rank, displacement, bytes, false, type, op, update,
                                         operand, result);
}

ALWAYS_INLINE bool try_accumulate(MPI_Win win, int rank, MPI_Aint displacement, int64_t count,
                                  MPI_Datatype type, MPI_Op op, const void *operand, void *result)
{
    uintptr_t op_number = (uintptr_t)op - (uintptr_t)MPI_OP_NULL;
    if (unlikely(op_number >= OP_HANDLES || type_number(type) >= TYPE_HANDLES))
        return false;
    struct update update = {
        .action = op == MPI_NO_OP     ? UPDATE_NO_OP
                  : op == MPI_REPLACE ? UPDATE_REPLACE
                                      : UPDATE_COMBINE,
        .kernel =
            predefined_facts.kernels[op_number][predefined_facts.operands[type_number(type)]]};
    return likely(update.kernel) &&
           try_update(win, rank, displacement, count, type, op, update, operand, result);
}

/* A request-based operation is done before it returns. */
static inline bool give_complete_request(MPI_Request *request)
{
    *request = handle_of(&request_already_complete);
    return true;
}

#endif
