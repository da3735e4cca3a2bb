/* Reduction operations. */
#ifndef HEARTH_DATATYPE_OP_H
#define HEARTH_DATATYPE_OP_H

#include "datatype/datatype.h"

struct op {
    struct object object;
    bool commutative;
};

/* `handle` is one of mpi.h's constants. */
static inline struct op *op_predefined(const void *handle)
{
    return object_find((uintptr_t)handle, OBJECT_OP);
}

static inline void op_retain(struct op *op)
{
    object_retain(&op->object);
}

void op_release(struct op *op);

/* MPI_ERR_OP unless the operation can reduce this type. MPI_REPLACE and MPI_NO_OP cannot. */
int op_check(const struct op *op, const struct datatype *type);

/* inout[i] = left[i] op inout[i], for `count` elements laid out as the type says. */
void op_apply(const struct op *op, const struct datatype *type, const void *left, void *inout,
              int64_t count);

/* out[i] = left[i] op right[i], on an array of a predefined type. `out` may be either input. */
typedef void op_kernel(void *out, const void *left, const void *right, int64_t count);

/* The best kernel for this processor, or NULL unless both are predefined and go together. */
op_kernel *op_find_kernel(const struct op *op, const struct datatype *type);

#endif
