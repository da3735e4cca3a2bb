/* What every processor of the architecture has: SSE2 on x86-64, NEON on 64-bit ARM. */
#define KERNEL_TABLE kernels_baseline
#define KERNEL_TARGET
#include "datatype/kernels/vector.h"
