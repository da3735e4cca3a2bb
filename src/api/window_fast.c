#include "api/window_fast.h"

#include "rma/batch.h"
#include "rma/polling.h"

struct predefined_facts predefined_facts;

static void gather_facts(void)
{
    for (int i = 0; i < TYPE_HANDLES; i++) {
        const struct datatype *type =
            object_find((uintptr_t)MPI_DATATYPE_NULL + i, OBJECT_DATATYPE);
        if (type && type->is_contiguous) {
            predefined_facts.sizes[i] = type->size;
            predefined_facts.operands[i] = type->operand;
        }
    }
    for (int i = 0; i < OP_HANDLES; i++) {
        const struct op *op = object_find((uintptr_t)MPI_OP_NULL + i, OBJECT_OP);
        if (op)
            memcpy(predefined_facts.kernels[i], op->kernels, sizeof op->kernels);
    }
}

void window_fast_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gather_facts);
}

/* Whether the bytes are remote and may be accessed at once. */
ALWAYS_INLINE bool try_locate_remote(struct win *win, int rank, MPI_Aint displacement,
                                     int64_t bytes, uint64_t *address)
{
    if (!win_has_rank(win, rank) || !win->targets[rank].mailbox)
        return false;
    const struct win_target *target = &win->targets[rank];
    int64_t offset;
    if (!access_try_locate(win, target, target->bytes, displacement, bytes, &offset))
        return false;
    *address = target->base + offset;
    return true;
}

bool try_remote_transfer(void *buffer, enum update_action action, int64_t bytes, int rank,
                         MPI_Aint displacement, struct win *win)
{
    uint64_t address;
    return try_locate_remote(win, rank, displacement, bytes, &address) &&
           batch_try_transfer(win, rank, address, action, buffer, bytes);
}

ALWAYS_INLINE struct update update_of_handles(MPI_Datatype type, MPI_Op op)
{
    struct update update = {UPDATE_COMPARE_AND_SWAP, .element = datatype_predefined(type)};
    if (op != MPI_OP_NULL)
        update_from_op(&update, op_predefined(op), update.element);
    return update;
}

void update_by_handles(const void *operand, void *result, MPI_Datatype type, int rank, char *target,
                       MPI_Op op, struct win *win, int64_t bytes)
{
    struct update update = update_of_handles(type, op);
    direct_update(win, rank, &update, target, operand, result, bytes);
}

bool try_remote_update(const void *operand, void *result, MPI_Datatype type, int rank,
                       MPI_Aint displacement, MPI_Op op, struct win *win, int64_t bytes)
{
    struct update update = update_of_handles(type, op);
    struct rma_operation operation = {&update, 0, operand, result, bytes};
    if (!result)
        polling_note_update(bytes);
    return try_locate_remote(win, rank, displacement, bytes, &operation.address) &&
           batch_try_update(win, rank, &operation);
}
