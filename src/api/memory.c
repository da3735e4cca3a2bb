/* MPI_Alloc_mem gives shared memory, so that messages and windows on it need no system call. */
#include "base/memory.h"
#include "api/call.h"
#include "base/fork.h"
#include "rma/user_memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

struct allocation {
    void *base;
    struct user_memory memory;
    int fork_depth; /* of the process that it belongs to */
};

FORK_SAFE_MUTEX(lock);
static void *allocations; /* a search tree by base */

static int compare_bases(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct allocation *)a)->base;
    uintptr_t right = (uintptr_t)((const struct allocation *)b)->base;
    return (left > right) - (left < right);
}

static int api_alloc_mem(MPI_Aint size, struct info *info, void *baseptr)
{
    struct memory_hints hints;
    struct allocation made = {.fork_depth = fork_depth()};
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRIdPTR "; it must not be negative", size);
    TRY(memory_hints_read(info, &hints));
    TRY(user_memory_allocate(&made.memory, USER_MEMORY_RAW, max64(size, 1), &hints));
    made.base = job_at(own_job, made.memory.start);
    pthread_mutex_lock(&lock);
    bool is_noted = tsearch(memory_copy(&made, sizeof made), &allocations, compare_bases);
    pthread_mutex_unlock(&lock);
    if (!is_noted)
        return fail(MPI_ERR_NO_MEM, "out of memory; raise `ulimit -v`");
    *(void **)baseptr = made.base;
    return MPI_SUCCESS;
}

static int api_free_mem(void *base)
{
    pthread_mutex_lock(&lock);
    struct allocation **found =
        tfind(&(struct allocation){.base = base}, &allocations, compare_bases);
    struct allocation *allocation = found ? *found : NULL;
    if (allocation)
        tdelete(allocation, &allocations, compare_bases);
    pthread_mutex_unlock(&lock);
    if (!allocation)
        return base ? fail(MPI_ERR_BASE,
                           "base is %p, which MPI_Alloc_mem did not give or is already freed", base)
                    : MPI_SUCCESS;
    if (allocation->fork_depth == fork_depth())
        user_memory_free(&allocation->memory);
    free(allocation);
    return MPI_SUCCESS;
}

#include "entries/memory.inc"
