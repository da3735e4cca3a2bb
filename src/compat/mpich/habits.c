/* Where programs rely on MPICH's departures from the standard. */
#include "base/own_abi.h"
#include "compat/glue.h"

struct own_abi own_abi = {
    .which = LIBRARY_MPICH,
    .forgives =
        {[SLIP_NEGATIVE_COLOR] = true, [SLIP_UNUSED_DATATYPE] = true, [SLIP_OPERAND] = true},
    .has_mpich_extents = true,
    .has_mpich_handlers = true,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define LOGICAL_KERNEL(name, real, combine)                                                        \
    static void name(void *out, const void *left, const void *right, int64_t count)                \
    {                                                                                              \
        typedef real unaligned __attribute__((aligned(1)));                                        \
        const unaligned *a = left, *b = right;                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((unaligned *)out)[i] = (a[i] != 0) combine(b[i] != 0);                                \
    }
#define LOGICAL_KERNELS(name, real)                                                                \
    LOGICAL_KERNEL(name##_and, real, &)                                                            \
    LOGICAL_KERNEL(name##_or, real, |)                                                             \
    LOGICAL_KERNEL(name##_xor, real, ^)                                                            \
    static void add_##name(enum operand operand)                                                   \
    {                                                                                              \
        glue_add_kernel(MPI_LAND, operand, name##_and);                                            \
        glue_add_kernel(MPI_LOR, operand, name##_or);                                              \
        glue_add_kernel(MPI_LXOR, operand, name##_xor);                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
LOGICAL_KERNELS(floats, float)
LOGICAL_KERNELS(doubles, double)
LOGICAL_KERNELS(long_doubles, long double)

/* Before version 5, a real is true unless it is zero. */
void glue_add_kernels(void)
{
    add_floats(OPERAND_REAL32);
    add_doubles(OPERAND_REAL64);
    add_long_doubles(OPERAND_LONG_DOUBLE);
}

/* The C++ bindings look at a failed call's handler, and throw by themselves. */
int glue_throw(int code)
{
    return code;
}
