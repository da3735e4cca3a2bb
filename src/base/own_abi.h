/* Which ABI this library has, and where that makes it behave as the ABI's MPI does. */
#ifndef HEARTH_BASE_OWN_ABI_H
#define HEARTH_BASE_OWN_ABI_H

#include "base/compiler.h"

#include <stdbool.h>

enum library_abi { LIBRARY_STANDARD, LIBRARY_MPICH, LIBRARY_OPENMPI, LIBRARY_ABI_COUNT };

/* What the standard forbids, but some MPI lets pass. */
enum slip {
    SLIP_NEGATIVE_COLOR = 1,  /* in MPI_Comm_split */
    SLIP_BYTE_ARITHMETIC = 2, /* MPI_SUM and the like on MPI_BYTE */
    SLIP_ALIASED_BUFFERS = 4, /* one buffer for both sides, instead of MPI_IN_PLACE */
};

struct own_abi {
    enum library_abi which;
    unsigned slips;
    bool has_mpich_extents; /* see datatype/recipe.c */
};

/* The standard ABI's, unless a drop-in library defines its own. Were it const, some compilers
 * would fold the weak default. */
extern struct own_abi own_abi HIDDEN;

/* Nothing is forgiven under `mpiexec --check`. */
bool own_abi_forgives(enum slip slip);

#endif
