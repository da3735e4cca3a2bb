#include "datatype/kernels/kernels.h"

#if defined(__x86_64__)
#define KERNEL_TABLE kernels_avx512
#define KERNEL_TARGET __attribute__((target("avx512bw,avx512dq,avx512vl")))
#include "datatype/kernels/vector.h"
#endif
