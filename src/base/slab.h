/* Private memory for records that come in bursts: requests and unexpected messages.
 *
 * malloc would keep a burst's pages for good, since a single live block of the program's pins them.
 * Here a *slab* holds blocks of one size and nothing else. An empty slab serves any size, and its
 * pages go back to the kernel once it is idle. Its addresses stay valid for good.
 *
 *     slab:   | header | block | block | ... | never used |
 *
 * A pool and its sizes belong to one lock, the caller's. */
#ifndef HEARTH_BASE_SLAB_H
#define HEARTH_BASE_SLAB_H

#include "base/compiler.h"
#include "base/list.h"

/* The slabs of one block size that have room. Zero at the start. */
struct slab_size {
    struct list slabs;
};

/* Zero at the start, but for `slab_bytes`: a power of two. */
struct slab_pool {
    size_t slab_bytes;
    /* The empty slabs, as a stack. The `released` ones at the bottom have no pages, and those below
     * `unneeded` have stayed there since the last trim. */
    char **empty;
    size_t count, released, unneeded;
    void **regions; /* that the slabs were cut from */
    size_t region_count;
};

/* Aligned to a cache line, if `block_bytes` is a multiple of one. */
void *slab_take(struct slab_pool *pool, struct slab_size *size, size_t block_bytes);

/* Returns true if that has emptied a slab. */
bool slab_give(struct slab_pool *pool, void *block);

/* Releases the empty slabs that have not been needed since the last call, or `all`. */
void slabs_trim(struct slab_pool *pool, bool all);

/* What a later trim could release. */
static inline int64_t slabs_idle_bytes(const struct slab_pool *pool)
{
    return (int64_t)((pool->count - pool->released) * pool->slab_bytes);
}

#endif
