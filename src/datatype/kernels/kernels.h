/* The loops of the predefined operations.
 *
 * Those that vector instructions speed up are written once, in vector.h, and compiled for each
 * instruction set. All the others are in scalar.c. Every element is computed by the same correctly
 * rounded steps on every path, so a result's bits depend on neither the processor, nor the
 * alignment, nor the element's place in the array. The build forbids fused multiply-adds here. */
#ifndef HEARTH_DATATYPE_KERNELS_KERNELS_H
#define HEARTH_DATATYPE_KERNELS_KERNELS_H

#include "datatype/op.h"

enum op_code {
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_REPLACE,
    OP_NO_OP,
    OP_CODE_COUNT,
};

typedef op_kernel *const kernel_table[OPERAND_COUNT][OP_CODE_COUNT];

extern kernel_table kernels_scalar, kernels_baseline;

#if defined(__x86_64__)
extern kernel_table kernels_avx2, kernels_avx512;
#endif

#endif
