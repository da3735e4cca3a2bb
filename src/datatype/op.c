#include "datatype/op.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/memory.h"
#include "datatype/kernels/kernels.h"
#include "datatype/pack.h"

#include <stdlib.h>

#define NAMED_OP(handle) handle, #handle

static const struct {
    MPI_Op handle;
    const char *name, *domain;
} rows[OP_CODE_COUNT] = {
    [OP_SUM] = {NAMED_OP(MPI_SUM), "integer, real and complex"},
    [OP_PROD] = {NAMED_OP(MPI_PROD), "integer, real and complex"},
    [OP_MIN] = {NAMED_OP(MPI_MIN), "integer and real"},
    [OP_MAX] = {NAMED_OP(MPI_MAX), "integer and real"},
    [OP_BAND] = {NAMED_OP(MPI_BAND), "integer and byte"},
    [OP_BOR] = {NAMED_OP(MPI_BOR), "integer and byte"},
    [OP_BXOR] = {NAMED_OP(MPI_BXOR), "integer and byte"},
    [OP_LAND] = {NAMED_OP(MPI_LAND), "integer and logical"},
    [OP_LOR] = {NAMED_OP(MPI_LOR), "integer and logical"},
    [OP_LXOR] = {NAMED_OP(MPI_LXOR), "integer and logical"},
    [OP_MINLOC] = {NAMED_OP(MPI_MINLOC), "value-and-index pair"},
    [OP_MAXLOC] = {NAMED_OP(MPI_MAXLOC), "value-and-index pair"},
    [OP_REPLACE] = {NAMED_OP(MPI_REPLACE), "predefined"},
    [OP_NO_OP] = {NAMED_OP(MPI_NO_OP), "predefined"},
};

static struct op predefined[OP_CODE_COUNT];

static kernel_table *best_vector_kernels(void)
{
#if defined(__x86_64__)
    if (cpu_has_avx512())
        return &kernels_avx512;
    if (cpu_has_avx2())
        return &kernels_avx2;
#endif
    return &kernels_baseline;
}

__attribute__((constructor)) static void make_predefined_ops(void)
{
    kernel_table *vector = best_vector_kernels();
    for (enum op_code code = 0; code < OP_CODE_COUNT; code++) {
        struct op *op = &predefined[code];
        op->name = rows[code].name;
        op->one_sided_only = code == OP_REPLACE || code == OP_NO_OP;
        op->commutative = !op->one_sided_only;
        for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
            op->kernels[operand] =
                (*vector)[operand][code] ? (*vector)[operand][code] : kernels_scalar[operand][code];
        object_register_predefined(&op->object, OBJECT_OP, rows[code].handle);
    }
}

struct op *op_create(void (*function)(void), op_invoker *invoke, bool commutative)
{
    struct op *op = memory_zeroed(1, sizeof *op);
    op->commutative = commutative;
    op->function = function;
    op->invoke = invoke;
    object_register(&op->object, OBJECT_OP);
    return op;
}

void op_release(struct op *op)
{
    if (!object_release(&op->object))
        return;
    object_unregister(&op->object);
    free(op);
}

int op_check_further(const struct op *op, const struct datatype *type)
{
    if (op->invoke)
        return MPI_SUCCESS;
    if (op->one_sided_only)
        return fail(MPI_ERR_OP,
                    "%s is only for one-sided accumulates; pass a reduction such as MPI_SUM",
                    op->name);
    if (!type->uniform && type->size > 0)
        return fail(MPI_ERR_OP,
                    "%s is not defined for a datatype that mixes predefined types; make an "
                    "operation with MPI_Op_create",
                    op->name);
    if (type->uniform && !op_find_kernel(op, type->uniform))
        return fail(MPI_ERR_OP, "%s is not defined for %s; it takes %s types", op->name,
                    datatype_name(type->uniform), rows[op - predefined].domain);
    return MPI_SUCCESS;
}

/* A batch of the stream, and that batch as an array: no pair has more padding than data. */
enum { OP_BATCH_BYTES = 2 * KIB, ARRAY_BYTES = 2 * OP_BATCH_BYTES };

static int64_t batch_for(const struct datatype *uniform)
{
    return OP_BATCH_BYTES - OP_BATCH_BYTES % uniform->size;
}

/* inout = left op inout, on at most a batch of the streams of a predefined type. */
static void reduce_streams(op_kernel *kernel, const struct datatype *uniform, const char *left,
                           char *inout, int64_t bytes)
{
    if (uniform->is_contiguous) {
        kernel(inout, left, inout, bytes / uniform->size);
        return;
    }
    char left_array[ARRAY_BYTES], array[ARRAY_BYTES];
    datatype_unpack(uniform, left_array, 0, left, bytes);
    datatype_unpack(uniform, array, 0, inout, bytes);
    kernel(array, left_array, array, bytes / uniform->size);
    datatype_pack(uniform, array, 0, inout, bytes);
}

static void apply_in_batches(op_kernel *kernel, const struct datatype *type, void *base,
                             int64_t offset, const char *packed, int64_t bytes)
{
    _Alignas(CACHE_LINE) char inout[PACK_BATCH_BYTES];
    int64_t batch = type->uniform->is_contiguous ? PACK_BATCH_BYTES : batch_for(type->uniform);
    for (int64_t done = 0; done < bytes; done += batch) {
        int64_t part = min64(batch, bytes - done);
        datatype_pack(type, base, offset + done, inout, part);
        reduce_streams(kernel, type->uniform, packed + done, inout, part);
        datatype_unpack(type, base, offset + done, inout, part);
    }
}

void op_apply_packed(op_kernel *kernel, const struct datatype *type, void *base, int64_t offset,
                     const void *packed, int64_t bytes)
{
    enum { LONG_RUN = 64 }; /* pays for a call of the kernel */
    if (type->uniform->is_contiguous &&
        (type->is_contiguous || type->size / LONG_RUN >= strip_run_count(&type->shape.strip)))
        datatype_combine(kernel, type, base, offset, packed, bytes);
    else
        apply_in_batches(kernel, type, base, offset, packed, bytes);
}

static NOINLINE void apply_to_derived(const struct op *op, const struct datatype *type,
                                      const void *left, void *inout, int64_t bytes)
{
    if (bytes == 0)
        return;
    op_kernel *kernel = op_find_kernel(op, type->uniform);
    if (type->is_contiguous) {
        op_apply_packed(kernel, type, inout, 0, address_plus(left, type->true_lb), bytes);
        return;
    }
    char packed[OP_BATCH_BYTES];
    for (int64_t done = 0, batch = batch_for(type->uniform); done < bytes; done += batch) {
        int64_t part = min64(batch, bytes - done);
        datatype_pack(type, left, done, packed, part);
        op_apply_packed(kernel, type, inout, done, packed, part);
    }
}

void op_apply(const struct op *op, const struct datatype *type, const void *left, void *inout,
              int64_t count)
{
    op_kernel *kernel = op_find_kernel(op, type);
    if (likely(kernel))
        kernel(inout, left, inout, count);
    else if (!op->invoke)
        apply_to_derived(op, type, left, inout, count * type->size);
    else if (count > 0)
        op->invoke(op->function, left, inout, count, type);
}
