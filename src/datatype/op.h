/* Reduction operations. */
#ifndef HEARTH_DATATYPE_OP_H
#define HEARTH_DATATYPE_OP_H

#include "datatype/datatype.h"

/* out[i] = left[i] op right[i], on an array of a predefined type at any alignment. `out` may be
 * either input. MPI_REPLACE gives `left`, and MPI_NO_OP gives `right`. */
typedef void op_kernel(void *out, const void *left, const void *right, int64_t count);

/* Calls a user's function, in the way that its language and ABI want. */
typedef void op_invoker(void (*function)(void), const void *left, void *inout, int64_t count,
                        const struct datatype *type);

struct op {
    struct object object;
    bool commutative;
    bool one_sided_only; /* MPI_REPLACE and MPI_NO_OP */
    atomic_bool freed;   /* by the program; pending collectives may still hold it */
    const char *name;    /* NULL for a user's */
    void (*function)(void);
    op_invoker *invoke;
    op_kernel *kernels[OPERAND_COUNT];
    bool is_slip[OPERAND_COUNT]; /* the kernel is one that a foreign ABI has added */
};

/* `handle` is one of mpi.h's constants. */
static inline struct op *op_predefined(const void *handle)
{
    return object_find((uintptr_t)handle, OBJECT_OP);
}

struct op *op_create(void (*function)(void), op_invoker *invoke, bool commutative);

static inline void op_retain(struct op *op)
{
    object_retain(&op->object);
}

void op_release(struct op *op);

/* The best kernel for this processor, or NULL unless both are predefined and go together. */
static inline op_kernel *op_find_kernel(const struct op *op, const struct datatype *type)
{
    return op->kernels[type->operand];
}

int op_check_further(const struct op *op, const struct datatype *type);

/* MPI_ERR_OP unless the operation can reduce this type. MPI_REPLACE and MPI_NO_OP cannot. */
static inline int op_check(const struct op *op, const struct datatype *type)
{
    return likely(op_find_kernel(op, type) && !op->one_sided_only) ? 0 : op_check_further(op, type);
}

/* inout[i] = left[i] op inout[i], for `count` elements laid out as the type says. */
void op_apply(const struct op *op, const struct datatype *type, const void *left, void *inout,
              int64_t count);

/* Like datatype_unpack, but each element becomes packed op element. The kernel is that for the
 * type's predefined one, and the range is one of whole elements of that. */
void op_apply_packed(op_kernel *kernel, const struct datatype *type, void *base, int64_t offset,
                     const void *packed, int64_t bytes);

#endif
