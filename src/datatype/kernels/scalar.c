/* The kernels for rare formats and for pairs, and those that only copy. */
#define KERNEL_TARGET
#define KERNEL_LOOP
#include "datatype/kernels/define.h"
#include "datatype/kernels/half.h"

#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* `load` and `store` convert between the type in memory and the one to compute in. */
#define COMPLEX_PRODUCT_KERNEL(name, type, load, store)                                            \
    static void prod_complex_##name(void *out, const void *left, const void *right, int64_t count) \
    {                                                                                              \
        typedef type __attribute__((aligned(1))) unaligned;                                        \
        seam_reduce(out, left, right, 2 * count * sizeof(type));                                   \
        for (int64_t i = 0; i < 2 * count; i += 2) {                                               \
            const unaligned *a = (const unaligned *)left + i, *b = (const unaligned *)right + i;   \
            type real = store(load(a[0]) * load(b[0]) - load(a[1]) * load(b[1]));                  \
            type imaginary = store(load(a[0]) * load(b[1]) + load(a[1]) * load(b[0]));             \
            ((unaligned *)out)[i] = real;                                                          \
            ((unaligned *)out)[i + 1] = imaginary;                                                 \
        }                                                                                          \
    }
#define AS_IS(value) (value)
#define COMPLEX_ROW(part) [OP_SUM] = sum_complex_##part, [OP_PROD] = prod_complex_##part

#define COPY_KERNELS(bytes)                                                                        \
    static void left_##bytes(void *out, const void *left, const void *right, int64_t count)        \
    {                                                                                              \
        (void)right;                                                                               \
        copy_elements(out, left, count, bytes);                                                    \
    }                                                                                              \
    static void right_##bytes(void *out, const void *left, const void *right, int64_t count)       \
    {                                                                                              \
        (void)left;                                                                                \
        copy_elements(out, right, count, bytes);                                                   \
    }
#define COPY_ROW(name) [OP_REPLACE] = left_##name, [OP_NO_OP] = right_##name

/* Takes the pair a if `takes_a`, and otherwise b. Padding is not touched: the buffer may end with
 * the last index. */
#define PAIR_KERNEL(name, pair, takes_a)                                                           \
    static void name(void *out, const void *left, const void *right, int64_t count)                \
    {                                                                                              \
        seam_reduce(out, left, right, count * sizeof(pair));                                       \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const pair *a = (const pair *)left + i, *b = (const pair *)right + i;                  \
            const pair *taken = (takes_a) ? a : b;                                                 \
            memmove((pair *)out + i, taken, sizeof taken->value);                                  \
            ((pair *)out)[i].index = taken->index;                                                 \
        }                                                                                          \
    }
#define WINS_TIE (a->value == b->value && a->index < b->index)
#define PAIR_KERNELS(name, value_type, index_type)                                                 \
    typedef struct {                                                                               \
        value_type value;                                                                          \
        index_type index;                                                                          \
    } aligned_##name;                                                                              \
    typedef aligned_##name __attribute__((aligned(1))) name;                                       \
    PAIR_KERNEL(minloc_##name, name, a->value < b->value || WINS_TIE)                              \
    PAIR_KERNEL(maxloc_##name, name, a->value > b->value || WINS_TIE)                              \
    PAIR_KERNEL(left_##name, name, true)                                                           \
    PAIR_KERNEL(right_##name, name, false)
#define PAIR_ROW(name) [OP_MINLOC] = minloc_##name, [OP_MAXLOC] = maxloc_##name, COPY_ROW(name)

/* NOLINTEND(bugprone-macro-parentheses) */

ALWAYS_INLINE void copy_elements(void *to, const void *from, int64_t count, size_t size)
{
    if (count == 1)
        memmove(to, from, size);
    else if (count > 1 && to != from)
        memmove(to, from, count * size);
}

/* clang-format off */
INTEGER_KERNELS(128, __uint128_t)
ORDER_KERNELS(int128, __int128_t)
LOGICAL_KERNELS(16, uint16_t)
LOGICAL_KERNELS(64, uint64_t)
LOGICAL_KERNELS(128, __uint128_t)

KERNEL(sum_half, half, half_from_float(half_to_float(a) + half_to_float(b)))
KERNEL(prod_half, half, half_from_float(half_to_float(a) * half_to_float(b)))
KERNEL(min_half, half, half_to_float(a) < half_to_float(b) ? a : b)
KERNEL(max_half, half, half_to_float(a) > half_to_float(b) ? a : b)
REAL_KERNELS(quadruple, quadruple)
REAL_KERNELS(long_double, long double)

COMPLEX_SUM_KERNEL(half)
COMPLEX_SUM_KERNEL(quadruple)
COMPLEX_SUM_KERNEL(long_double)
COMPLEX_PRODUCT_KERNEL(half, half, half_to_float, half_from_float)
COMPLEX_PRODUCT_KERNEL(float, float, AS_IS, AS_IS)
COMPLEX_PRODUCT_KERNEL(double, double, AS_IS, AS_IS)
COMPLEX_PRODUCT_KERNEL(quadruple, quadruple, AS_IS, AS_IS)
COMPLEX_PRODUCT_KERNEL(long_double, long double, AS_IS, AS_IS)

PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)

COPY_KERNELS(1)
COPY_KERNELS(2)
COPY_KERNELS(4)
COPY_KERNELS(8)
COPY_KERNELS(16)
COPY_KERNELS(32)
/* clang-format on */

kernel_table kernels_scalar = {
    [OPERAND_INT8] = {COPY_ROW(1)},
    [OPERAND_INT16] = {COPY_ROW(2)},
    [OPERAND_INT32] = {COPY_ROW(4)},
    [OPERAND_INT64] = {COPY_ROW(8)},
    [OPERAND_INT128] = {COPY_ROW(16), INTEGER_ROW(128), ORDER_ROW(int128)},
    [OPERAND_UINT8] = {COPY_ROW(1)},
    [OPERAND_UINT16] = {COPY_ROW(2)},
    [OPERAND_UINT32] = {COPY_ROW(4)},
    [OPERAND_UINT64] = {COPY_ROW(8)},
    [OPERAND_LOGICAL8] = {COPY_ROW(1)},
    [OPERAND_LOGICAL16] = {COPY_ROW(2), LOGICAL_ROW(16)},
    [OPERAND_LOGICAL32] = {COPY_ROW(4)},
    [OPERAND_LOGICAL64] = {COPY_ROW(8), LOGICAL_ROW(64)},
    [OPERAND_LOGICAL128] = {COPY_ROW(16), LOGICAL_ROW(128)},
    [OPERAND_REAL16] = {COPY_ROW(2), REAL_ROW(half)},
    [OPERAND_REAL32] = {COPY_ROW(4)},
    [OPERAND_REAL64] = {COPY_ROW(8)},
    [OPERAND_REAL128] = {COPY_ROW(16), REAL_ROW(quadruple)},
    [OPERAND_LONG_DOUBLE] = {COPY_ROW(16), REAL_ROW(long_double)},
    [OPERAND_COMPLEX16] = {COPY_ROW(4), COMPLEX_ROW(half)},
    [OPERAND_COMPLEX32] = {COPY_ROW(8), [OP_PROD] = prod_complex_float},
    [OPERAND_COMPLEX64] = {COPY_ROW(16), [OP_PROD] = prod_complex_double},
    [OPERAND_COMPLEX128] = {COPY_ROW(32), COMPLEX_ROW(quadruple)},
    [OPERAND_LONG_DOUBLE_COMPLEX] = {COPY_ROW(32), COMPLEX_ROW(long_double)},
    [OPERAND_BYTE] = {COPY_ROW(1)},
    [OPERAND_OPAQUE8] = {COPY_ROW(1)},
    [OPERAND_OPAQUE32] = {COPY_ROW(4)},
    [OPERAND_FLOAT_INT] = {PAIR_ROW(float_int)},
    [OPERAND_DOUBLE_INT] = {PAIR_ROW(double_int)},
    [OPERAND_LONG_INT] = {PAIR_ROW(long_int)},
    [OPERAND_INT_INT] = {PAIR_ROW(int_int)},
    [OPERAND_SHORT_INT] = {PAIR_ROW(short_int)},
    [OPERAND_LONG_DOUBLE_INT] = {PAIR_ROW(long_double_int)},
    [OPERAND_FLOAT_FLOAT] = {PAIR_ROW(float_float)},
    [OPERAND_DOUBLE_DOUBLE] = {PAIR_ROW(double_double)},
};
