/* The kernels that the compiler vectorises. Each file that includes this makes one table of them,
 * named KERNEL_TABLE, for the instruction set in KERNEL_TARGET. */
#define KERNEL_LOOP INDEPENDENT_ITERATIONS
#include "datatype/kernels/define.h"

/* clang-format off */
INTEGER_KERNELS(8, uint8_t)
INTEGER_KERNELS(16, uint16_t)
INTEGER_KERNELS(32, uint32_t)
INTEGER_KERNELS(64, uint64_t)
ORDER_KERNELS(int8, int8_t)
ORDER_KERNELS(int16, int16_t)
ORDER_KERNELS(int32, int32_t)
ORDER_KERNELS(int64, int64_t)
ORDER_KERNELS(uint8, uint8_t)
ORDER_KERNELS(uint16, uint16_t)
ORDER_KERNELS(uint32, uint32_t)
ORDER_KERNELS(uint64, uint64_t)
LOGICAL_KERNELS(8, uint8_t)
LOGICAL_KERNELS(32, uint32_t)
REAL_KERNELS(float, float)
REAL_KERNELS(double, double)
COMPLEX_SUM_KERNEL(float)
COMPLEX_SUM_KERNEL(double)
/* clang-format on */

kernel_table KERNEL_TABLE = {
    [OPERAND_INT8] = {INTEGER_ROW(8), ORDER_ROW(int8)},
    [OPERAND_INT16] = {INTEGER_ROW(16), ORDER_ROW(int16)},
    [OPERAND_INT32] = {INTEGER_ROW(32), ORDER_ROW(int32)},
    [OPERAND_INT64] = {INTEGER_ROW(64), ORDER_ROW(int64)},
    [OPERAND_UINT8] = {INTEGER_ROW(8), ORDER_ROW(uint8)},
    [OPERAND_UINT16] = {INTEGER_ROW(16), ORDER_ROW(uint16)},
    [OPERAND_UINT32] = {INTEGER_ROW(32), ORDER_ROW(uint32)},
    [OPERAND_UINT64] = {INTEGER_ROW(64), ORDER_ROW(uint64)},
    [OPERAND_LOGICAL8] = {LOGICAL_ROW(8)},
    [OPERAND_LOGICAL32] = {LOGICAL_ROW(32)},
    [OPERAND_REAL32] = {REAL_ROW(float)},
    [OPERAND_REAL64] = {REAL_ROW(double)},
    [OPERAND_COMPLEX32] = {[OP_SUM] = sum_complex_float},
    [OPERAND_COMPLEX64] = {[OP_SUM] = sum_complex_double},
    [OPERAND_BYTE] = {BITWISE_ROW(8)},
};
