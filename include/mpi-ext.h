/* Hearth MPI: the questions about accelerators that programs for Open MPI ask. Each answer is no. */
#ifndef HEARTH_MPI_EXT_H
#define HEARTH_MPI_EXT_H

#include <mpi.h>

#define MPIX_CUDA_AWARE_SUPPORT 0
#define MPIX_ROCM_AWARE_SUPPORT 0

/* Macros, because not every MPI that the program may run on has the functions. */
#define MPIX_Query_cuda_support() 0
#define MPIX_Query_rocm_support() 0

#endif
