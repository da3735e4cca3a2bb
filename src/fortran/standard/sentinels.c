/* The storage of the common blocks that mpif.h and the modules declare. Each has room for a program
 * whose default integers have 8 bytes, and the widest alignment that a compiler gives a block. */
#include "fortran/binding.h"

#define COMMON_BLOCK __attribute__((visibility("default"), aligned(64)))

enum { ROOM = 2 };

COMMON_BLOCK MPI_Fint hearthbottom_[ROOM], hearthinplace_[ROOM], hearthbufferautomatic_[ROOM];
COMMON_BLOCK MPI_Fint hearthunweighted_[ROOM], hearthweightsempty_[ROOM];
COMMON_BLOCK MPI_Fint heartherrcodesignore_[ROOM];
COMMON_BLOCK char hearthargvnull_[1], hearthargvsnull_[1];
COMMON_BLOCK MPI_Fint hearthstatusignore_[ROOM * MPI_F_STATUS_SIZE];
COMMON_BLOCK MPI_Fint hearthstatusesignore_[ROOM * MPI_F_STATUS_SIZE];
COMMON_BLOCK MPI_F08_status hearthf08statusignore_[1], hearthf08statusesignore_[1];

_Static_assert(sizeof(MPI_Aint) == 8, "MPI_ADDRESS_KIND is 8");
