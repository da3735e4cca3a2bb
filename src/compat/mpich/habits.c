/* Where programs rely on MPICH's departures from the standard. */
#include "base/own_abi.h"
#include "compat/glue.h"

struct own_abi own_abi = {
    .which = LIBRARY_MPICH,
    .slips = SLIP_NEGATIVE_COLOR,
    .has_mpich_extents = true,
};

/* The C++ bindings look at a failed call's handler, and throw by themselves. */
int glue_throw(int code)
{
    return code;
}
