#include "datatype/kernels/kernels.h"

#if defined(__x86_64__)
#define KERNEL_TABLE kernels_avx2
#define KERNEL_TARGET __attribute__((target("avx2")))
#include "datatype/kernels/vector.h"
#endif
