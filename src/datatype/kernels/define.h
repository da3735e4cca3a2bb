/* Macros that define families of kernels, and their rows of a kernel_table. A file defines
 * KERNEL_TARGET, the attributes of its functions, before it includes this. */
#ifndef HEARTH_DATATYPE_KERNELS_DEFINE_H
#define HEARTH_DATATYPE_KERNELS_DEFINE_H

#include "base/seams.h"
#include "datatype/kernels/kernels.h"

/* `out` overlaps an input exactly or not at all. */
#if defined(__clang__)
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* Does a few elements first, so that no vector of the rest straddles two lines of `out`. */
static NOINLINE void kernel_run_aligned(op_kernel *loop, char *out, const char *left,
                                        const char *right, int64_t count, int size)
{
    int head = (int)(-(uintptr_t)out % CACHE_LINE) / size, skipped = head * size;
    loop(out, left, right, head);
    loop(out + skipped, left + skipped, right + skipped, count - head);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* `result` is an expression in the operands a and b. */
#define KERNEL_STEP(type, result, i)                                                               \
    do {                                                                                           \
        typedef type __attribute__((aligned(1))) unaligned;                                        \
        type a = ((const unaligned *)left)[i], b = ((const unaligned *)right)[i];                  \
        ((unaligned *)out)[i] = (type)(result);                                                    \
    } while (0)

/* For one element, a vector loop's preamble would cost more than the work. */
#define KERNEL(name, type, result)                                                                 \
    KERNEL_TARGET static NOINLINE void name##_loop(void *out, const void *left, const void *right, \
                                                   int64_t count)                                  \
    {                                                                                              \
        KERNEL_LOOP for (int64_t i = 0; i < count; i++) KERNEL_STEP(type, result, i);              \
    }                                                                                              \
    KERNEL_TARGET static void name(void *out, const void *left, const void *right, int64_t count)  \
    {                                                                                              \
        seam_reduce(out, left, right, count * sizeof(type));                                       \
        if (count == 1)                                                                            \
            KERNEL_STEP(type, result, 0);                                                          \
        else if (count * sizeof(type) < KIB)                                                       \
            name##_loop(out, left, right, count);                                                  \
        else                                                                                       \
            kernel_run_aligned(name##_loop, out, left, right, count, sizeof(type));                \
    }

#define ORDER_KERNELS(name, type)                                                                  \
    KERNEL(min_##name, type, a < b ? a : b)                                                        \
    KERNEL(max_##name, type, a > b ? a : b)
#define ORDER_ROW(name) [OP_MIN] = min_##name, [OP_MAX] = max_##name

/* The type is unsigned, so sums and products wrap around, to the bits that a signed type gets. */
#define INTEGER_KERNELS(bits, type)                                                                \
    KERNEL(sum_##bits, type, a + b)                                                                \
    KERNEL(prod_##bits, type, 1U * a * b)                                                          \
    KERNEL(band_##bits, type, a &b)                                                                \
    KERNEL(bor_##bits, type, a | b)                                                                \
    KERNEL(bxor_##bits, type, a ^ b)                                                               \
    KERNEL(land_##bits, type, (a != 0) & (b != 0))                                                 \
    KERNEL(lor_##bits, type, (a | b) != 0)                                                         \
    KERNEL(lxor_##bits, type, (a != 0) ^ (b != 0))
#define BITWISE_ROW(bits) [OP_BAND] = band_##bits, [OP_BOR] = bor_##bits, [OP_BXOR] = bxor_##bits
#define INTEGER_ROW(bits)                                                                          \
    [OP_SUM] = sum_##bits, [OP_PROD] = prod_##bits,                                                \
    BITWISE_ROW(bits), [OP_LAND] = land_##bits, [OP_LOR] = lor_##bits, [OP_LXOR] = lxor_##bits

/* A true result is one of the operands, so it is whatever the program's compiler uses for true. */
#define LOGICAL_KERNELS(bits, type)                                                                \
    KERNEL(both_##bits, type, a ? b : 0)                                                           \
    KERNEL(either_##bits, type, a ? a : b)                                                         \
    KERNEL(one_of_##bits, type, ((a != 0) & (b != 0)) ? 0 : a | b)
#define LOGICAL_ROW(bits)                                                                          \
    [OP_LAND] = both_##bits, [OP_LOR] = either_##bits, [OP_LXOR] = one_of_##bits

#define REAL_KERNELS(name, type)                                                                   \
    KERNEL(sum_##name, type, a + b)                                                                \
    KERNEL(prod_##name, type, a *b)                                                                \
    ORDER_KERNELS(name, type)
#define REAL_ROW(name) [OP_SUM] = sum_##name, [OP_PROD] = prod_##name, ORDER_ROW(name)

#define COMPLEX_SUM_KERNEL(part)                                                                   \
    static void sum_complex_##part(void *out, const void *left, const void *right, int64_t count)  \
    {                                                                                              \
        sum_##part(out, left, right, 2 * count);                                                   \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
