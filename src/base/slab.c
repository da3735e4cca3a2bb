#include "base/slab.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { SLABS_PER_REGION = 8 };

struct slab {
    _Alignas(CACHE_LINE) struct list in_size; /* unless it is full */
    struct slab_size *size;
    void *freed;      /* each such block starts with a pointer to the next */
    char *never_used; /* the first such block */
    uint32_t live, capacity;
};

static COLD void add_region(struct slab_pool *pool)
{
    pool->slab_bytes = max64((int64_t)pool->slab_bytes, getpagesize());
    char *region = memory_untouched(pool->slab_bytes, SLABS_PER_REGION * pool->slab_bytes);
    size_t count = ++pool->region_count;
    if ((count & (count - 1)) == 0) {
        pool->regions = memory_resize(pool->regions, 2 * count, sizeof *pool->regions);
        pool->empty = memory_resize(pool->empty, 2 * count * SLABS_PER_REGION, sizeof *pool->empty);
    }
    pool->regions[count - 1] = region;
    for (size_t i = SLABS_PER_REGION; i-- > 0;)
        pool->empty[pool->count++] = region + i * pool->slab_bytes;
    pool->released = pool->unneeded = pool->count;
}

static NOINLINE void add_slab(struct slab_pool *pool, struct slab_size *size, size_t block_bytes)
{
    if (pool->count == 0)
        add_region(pool);
    pool->released -= pool->released == pool->count;
    pool->unneeded -= pool->unneeded == pool->count;
    struct slab *slab = (struct slab *)pool->empty[--pool->count];
    *slab = (struct slab){.size = size,
                          .never_used = (char *)(slab + 1),
                          .capacity =
                              (uint32_t)(pool->slab_bytes - sizeof *slab) / (uint32_t)block_bytes};
    list_init(&size->slabs);
    list_append(&size->slabs, &slab->in_size);
}

void *slab_take(struct slab_pool *pool, struct slab_size *size, size_t block_bytes)
{
    if (!size->slabs.next || list_is_empty(&size->slabs))
        add_slab(pool, size, block_bytes);
    struct slab *slab = CONTAINER_OF(size->slabs.next, struct slab, in_size);
    if (++slab->live == slab->capacity)
        list_remove(&slab->in_size);
    void *block = slab->freed;
    if (block) {
        slab->freed = *(void **)block;
        return block;
    }
    slab->never_used += block_bytes;
    return slab->never_used - block_bytes;
}

bool slab_give(struct slab_pool *pool, void *block)
{
    struct slab *slab = (struct slab *)((uintptr_t)block & -pool->slab_bytes);
    if (slab->live-- == slab->capacity)
        list_append(&slab->size->slabs, &slab->in_size);
    *(void **)block = slab->freed;
    slab->freed = block;
    if (slab->live > 0)
        return false;
    list_remove(&slab->in_size);
    pool->empty[pool->count++] = (char *)slab;
    return true;
}

void slabs_trim(struct slab_pool *pool, bool all)
{
    for (size_t end = all ? pool->count : pool->unneeded; pool->released < end; pool->released++)
        madvise(pool->empty[pool->released], pool->slab_bytes, MADV_DONTNEED);
    pool->unneeded = pool->count;
}
