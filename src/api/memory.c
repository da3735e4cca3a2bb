/* MPI_Alloc_mem and MPI_Free_mem. */
#include "api/call.h"
#include "rma/alloc_mem.h"

#include <inttypes.h>

static int api_alloc_mem(MPI_Aint size, struct info *info, void *baseptr)
{
    struct memory_hints hints;
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRIdPTR "; it must not be negative", size);
    TRY(memory_hints_read(info, &hints));
    return alloc_mem(max64(size, 1), &hints, baseptr);
}

static int api_free_mem(void *base)
{
    return base ? free_mem(base) : MPI_SUCCESS;
}

#include "entries/memory.inc"
