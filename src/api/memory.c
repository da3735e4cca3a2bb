/* MPI_Alloc_mem gives shared memory, so that messages and windows on it need no system call. */
#include "base/memory.h"
#include "api/call.h"
#include "object/info.h"
#include "shm/heap.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

struct allocation {
    void *base;
    shared_address block;
    size_t block_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; /* a search tree by base */

static int compare_bases(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct allocation *)a)->base;
    uintptr_t right = (uintptr_t)((const struct allocation *)b)->base;
    return (left > right) - (left < right);
}

static int read_alignment(const struct info *info, uint64_t *alignment)
{
    const char *text = info_get(info, "mpi_minimum_memory_alignment");
    *alignment = text ? strtoull(text, NULL, 10) : 1;
    if (*alignment == 0 || *alignment > INT_MAX || (*alignment & (*alignment - 1)))
        return fail(MPI_ERR_INFO_VALUE,
                    "mpi_minimum_memory_alignment is '%.40s'; give a power of two up to 2^30",
                    text);
    return MPI_SUCCESS;
}

static int api_alloc_mem(MPI_Aint size, struct info *info, void *baseptr)
{
    uint64_t alignment;
    if (size < 0)
        return fail(MPI_ERR_ARG, "size is %" PRIdPTR "; it must not be negative", size);
    TRY(read_alignment(info, &alignment));
    struct allocation made = {.block_bytes =
                                  (size_t)size + (alignment > CACHE_LINE ? alignment : 0)};
    made.block = heap_allocate(own_job, made.block_bytes, own_peer->record->place.node);
    if (!made.block)
        return MPI_ERR_NO_MEM;
    made.base = (void *)round_up((uintptr_t)job_at(own_job, made.block), alignment);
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
    heap_free(own_job, allocation->block, allocation->block_bytes);
    free(allocation);
    return MPI_SUCCESS;
}

#include "entries/memory.inc"
