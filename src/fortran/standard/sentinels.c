/* The storage of the common blocks that mpif.h and the modules declare.
 *
 * Were a block weak or in .bss, the linker would give each library that declares it a copy of its
 * own, and MPI_IN_PLACE in a second plug-in would be taken for an ordinary buffer. So this file
 * omits the weak declarations in mpi.h. The sizes are exactly Fortran's, or the linker warns. */
#define HEARTH_NO_INLINE_F2C
#include <mpi.h>

/* The alignment is the widest that a compiler gives a block. */
#define COMMON_BLOCK(type, lower, UPPER)                                                           \
    __attribute__((visibility("default"), aligned(64), section(".data")))                          \
    type hearth##lower##_[1],                                                                      \
        hearth##lower[1], HEARTH##UPPER[1]

COMMON_BLOCK(int, bottom, BOTTOM);
COMMON_BLOCK(int, inplace, INPLACE);
COMMON_BLOCK(int, bufferautomatic, BUFFERAUTOMATIC);
COMMON_BLOCK(int, unweighted, UNWEIGHTED);
COMMON_BLOCK(int, weightsempty, WEIGHTSEMPTY);
COMMON_BLOCK(int, errcodesignore, ERRCODESIGNORE);
COMMON_BLOCK(char, argvnull, ARGVNULL);
COMMON_BLOCK(char, argvsnull, ARGVSNULL);
COMMON_BLOCK(MPI_Status, statusignore, STATUSIGNORE);
COMMON_BLOCK(MPI_Status, statusesignore, STATUSESIGNORE);
COMMON_BLOCK(MPI_Status, f08statusignore, F08STATUSIGNORE);
COMMON_BLOCK(MPI_Status, f08statusesignore, F08STATUSESIGNORE);

_Static_assert(sizeof(MPI_Aint) == 8, "MPI_ADDRESS_KIND is 8");
