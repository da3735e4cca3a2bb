/* Datatypes, as the layers above see them.
 *
 * `count` elements of a type at `base` make a *stream*: their bytes in type-map order, with no
 * gaps. Messages, files and windows deal in ranges of that stream. */
#ifndef HEARTH_DATATYPE_DATATYPE_H
#define HEARTH_DATATYPE_DATATYPE_H

#include "base/object.h"

struct datatype {
    struct object object;
    int64_t size; /* stream bytes in one element */
    int64_t lb, extent, true_lb, true_extent;
    bool committed;
    bool dense; /* the stream of any number of elements is the memory from base + true_lb on */
    /* The predefined type that all of it consists of (itself, if predefined), or NULL if mixed. */
    struct datatype *uniform;
    struct attribute *attributes;
};

/* `handle` is one of mpi.h's constants. */
static inline struct datatype *datatype_predefined(const void *handle)
{
    return object_find((uintptr_t)handle, OBJECT_DATATYPE);
}

static inline void datatype_retain(struct datatype *type)
{
    object_retain(&type->object);
}

void datatype_release(struct datatype *type);

/* Copy the stream range [offset, offset + bytes) out of, or into, the elements at `base`. */
void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes);
void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes);

/* Copies the first `bytes` of one stream into another. */
void datatype_copy(void *to, const struct datatype *to_type, const void *from,
                   const struct datatype *from_type, int64_t bytes);

/* A run of adjacent bytes, as a displacement from the base. */
struct piece {
    int64_t displacement, bytes;
};

/* Lists where the stream range [offset, offset + bytes) lies, neighbours merged, until `room`
 * pieces are used. Returns the number of pieces, and in *covered the stream bytes that they hold.
 */
int datatype_pieces(const struct datatype *type, int64_t offset, int64_t bytes,
                    struct piece *pieces, int room, int64_t *covered);

#endif
