/* Copying between a caller's blocks and plain bytes. */
#ifndef HEARTH_COLL_PAYLOADS_H
#define HEARTH_COLL_PAYLOADS_H

#include "p2p/p2p.h"
#include "shm/copy.h"

ALWAYS_INLINE void bytes_copy(void *to, const void *from, int64_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
    else
        copy_bytes(to, from, bytes);
}

static inline void block_read(const struct payload *block, int64_t offset, void *to, int64_t bytes)
{
    if (block->type)
        datatype_pack(block->type, block->base, offset, to, bytes);
    else
        bytes_copy(to, address_plus(block->base, offset), bytes);
}

static inline void block_write(const struct payload *block, int64_t offset, const void *from,
                               int64_t bytes)
{
    if (block->type)
        datatype_unpack(block->type, block->base, offset, from, bytes);
    else
        bytes_copy(address_plus(block->base, offset), from, bytes);
}

/* Copies as much as fits. Returns false if that was not all. */
static inline bool block_copy(const struct payload *to, const struct payload *from)
{
    int64_t bytes = min64(to->bytes, from->bytes);
    if (!to->type)
        block_read(from, 0, to->base, bytes);
    else if (!from->type)
        block_write(to, 0, from->base, bytes);
    else
        datatype_copy(to->base, to->type, from->base, from->type, bytes);
    return bytes == from->bytes;
}

#endif
