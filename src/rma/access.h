/* One-sided operations: checking where they lead, and choosing the path. */
#ifndef HEARTH_RMA_ACCESS_H
#define HEARTH_RMA_ACCESS_H

#include "p2p/p2p.h"
#include "rma/epoch.h"
#include "rma/update.h"

/* A place in a window, as the program names it. */
struct location {
    int rank;
    MPI_Aint displacement;
    int64_t count;
    struct datatype *type;
};

struct access {
    struct win *win;
    struct update update;
    int64_t bytes; /* of each stream */
    struct payload operand, result;
    bool has_result;
    /* Filled in by access_window. A remote target's base is in the target's address space. */
    int rank;
    struct payload target;
    uint64_t zones; /* of the target's gate, for an atomic update of direct memory */
};

/* Any operation. Returns an error class; if the location or the epoch is wrong, nothing is done. */
int access_window(struct access *access, const struct location *location);

/* For fast paths: whether these contiguous bytes lie in the first `room` of the target's window,
 * and may be accessed at once. */
ALWAYS_INLINE bool access_try_locate(struct win *win, const struct win_target *target,
                                     uint64_t room, MPI_Aint displacement, int64_t bytes,
                                     int64_t *offset)
{
    /* A negative offset is a huge unsigned one. Once it is in range, the sum cannot wrap. */
    return likely(!__builtin_mul_overflow(displacement, target->disp_unit, offset)) &&
           likely((uint64_t)*offset < room) && likely((uint64_t)*offset + bytes <= room) &&
           likely(epoch_try_admit(win, target));
}

/* Where they are, if they are also direct. Otherwise NULL. */
ALWAYS_INLINE char *access_try_direct(struct win *win, int rank, MPI_Aint displacement,
                                      int64_t bytes)
{
    if (unlikely(!win_has_rank(win, rank)))
        return NULL;
    struct win_target *target = &win->targets[rank];
    int64_t offset;
    return access_try_locate(win, target, target_direct_bytes(target), displacement, bytes, &offset)
               ? target_direct(target) + offset
               : NULL;
}

/* Streams that are not contiguous go through buffers of this size, a *chunk* at a time. */
enum { ACCESS_CHUNK_BYTES = 8 * KIB };

/* The most of the access's stream, in whole elements, that fits in `room`. */
static inline int64_t access_step(const struct access *access, int64_t room)
{
    return access->update.element ? room - room % access->update.element->size : room;
}

/* A range of the operand's stream, packed into `chunk` if need be. */
static inline const char *access_operand(const struct access *access, int64_t offset, int64_t bytes,
                                         char *chunk)
{
    if (!access->operand.type)
        return address_plus(access->operand.base, offset);
    datatype_pack(access->operand.type, access->operand.base, offset, chunk, bytes);
    return chunk;
}

/* Where to put a range of the result's stream; access_keep_result then unpacks it if need be. */
static inline char *access_result(const struct access *access, int64_t offset, char *chunk)
{
    if (!access->has_result)
        return NULL;
    return access->result.type ? chunk : address_plus(access->result.base, offset);
}

static inline void access_keep_result(const struct access *access, int64_t offset, int64_t bytes,
                                      const char *chunk)
{
    if (access->result.type)
        datatype_unpack(access->result.type, access->result.base, offset, chunk, bytes);
}

#endif
