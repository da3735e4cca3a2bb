/* Which ABI this library has, and where that makes it behave as the ABI's MPI does. */
#ifndef HEARTH_BASE_OWN_ABI_H
#define HEARTH_BASE_OWN_ABI_H

#include "base/compiler.h"

#include <stdbool.h>

enum library_abi { LIBRARY_STANDARD, LIBRARY_MPICH, LIBRARY_OPENMPI, LIBRARY_ABI_COUNT };

/* What the standard forbids, but some MPI lets pass. */
enum slip {
    SLIP_NEGATIVE_COLOR,  /* in MPI_Comm_split */
    SLIP_ALIASED_BUFFERS, /* one buffer for both sides, instead of MPI_IN_PLACE */
    SLIP_UNUSED_DATATYPE, /* null or uncommitted, in an empty broadcast */
    SLIP_OPERAND,         /* a predefined operation on a type that it is not defined for */
    SLIP_COUNT,
};

struct own_abi {
    enum library_abi which;
    bool forgives[SLIP_COUNT]; /* see api/slips.h */
    bool has_mpich_extents;    /* see datatype/recipe.c */
    bool has_mpich_handlers;   /* see object/errhandler.c */
};

/* The standard ABI's, unless a drop-in library defines its own. Were it const, some compilers
 * would fold the weak default. */
extern struct own_abi own_abi HIDDEN;

#endif
