/* The storage of the common blocks that mpif.h and the modules declare.
 *
 * Were a block weak or in .bss, the linker would give each library that declares it a copy of its
 * own, and MPI_IN_PLACE in a second plug-in would be taken for an ordinary buffer. So this file
 * omits the weak declarations in mpi.h. The sizes are exactly Fortran's, or the linker warns. */
#define HEARTH_NO_INLINE_F2C
#include <mpi.h>

/* The alignment is the widest that a compiler gives a block. */
#define COMMON_BLOCK __attribute__((visibility("default"), aligned(64), section(".data")))

COMMON_BLOCK int hearthbottom_[1], hearthinplace_[1], hearthbufferautomatic_[1];
COMMON_BLOCK int hearthunweighted_[1], hearthweightsempty_[1], heartherrcodesignore_[1];
COMMON_BLOCK char hearthargvnull_[1], hearthargvsnull_[1];
COMMON_BLOCK MPI_Status hearthstatusignore_[1], hearthstatusesignore_[1];
COMMON_BLOCK MPI_Status hearthf08statusignore_[1], hearthf08statusesignore_[1];

_Static_assert(sizeof(MPI_Aint) == 8, "MPI_ADDRESS_KIND is 8");
