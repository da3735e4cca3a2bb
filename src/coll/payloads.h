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

/* The same, from the caller's own buffer. */
ALWAYS_INLINE void input_copy(void *to, const void *from, int64_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
    else
        copy_own_bytes(to, from, bytes);
}

/* Copies as much as fits. Returns false if that was not all. */
static inline bool block_copy(const struct payload *to, const struct payload *from)
{
    int64_t bytes = min64(to->bytes, from->bytes);
    if (!to->type)
        payload_read(from, 0, to->base, bytes);
    else if (!from->type)
        payload_write(to, 0, from->base, bytes);
    else
        datatype_copy(to->base, to->type, from->base, from->type, bytes);
    return bytes == from->bytes;
}

#endif
