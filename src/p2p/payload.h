/* The memory that a message comes from or goes to. */
#ifndef HEARTH_P2P_PAYLOAD_H
#define HEARTH_P2P_PAYLOAD_H

#include "copy/copy.h"
#include "datatype/datatype.h"

struct payload {
    void *base;
    int64_t bytes;
    struct datatype *type; /* NULL if the bytes are contiguous, starting at `base` */
};

/* Of a payload's bytes, as they are when packed. */
struct payload_range {
    int64_t offset, bytes;
};

static inline struct payload payload_of_bytes(const void *base, int64_t bytes)
{
    return (struct payload){(void *)base, bytes, NULL};
}

static inline struct payload payload_of(const void *base, int64_t count, struct datatype *type)
{
    if (likely(type->is_contiguous))
        return payload_of_bytes(address_plus(base, type->true_lb), count * type->size);
    return (struct payload){(void *)base, count * type->size, type};
}

/* A copy that stays usable if the program frees the datatype, until payload_release. */
static inline struct payload payload_retain(const struct payload *payload)
{
    if (unlikely(payload->type))
        datatype_retain(payload->type);
    return *payload;
}

static inline void payload_release(const struct payload *payload)
{
    if (unlikely(payload->type))
        datatype_release(payload->type);
}

ALWAYS_INLINE void payload_read(const struct payload *payload, int64_t offset, void *to,
                                int64_t bytes)
{
    if (unlikely(payload->type))
        datatype_pack(payload->type, payload->base, offset, to, bytes);
    else
        copy_any_near(to, address_plus(payload->base, offset), bytes);
}

ALWAYS_INLINE void payload_write(const struct payload *payload, int64_t offset, const void *from,
                                 int64_t bytes)
{
    if (unlikely(payload->type))
        datatype_unpack(payload->type, payload->base, offset, from, bytes);
    else
        copy_any(address_plus(payload->base, offset), from, bytes);
}

/* Copies as much as fits. Returns false if that was not all. */
static inline bool payload_copy(const struct payload *to, const struct payload *from)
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

/* A packed copy in memory from malloc. Returns an error class. */
int payload_duplicate(const struct payload *payload, struct payload *copy);

#endif
