/* Argument checks that several chapters share. Each returns an error class. */
#ifndef HEARTH_API_ARGUMENTS_H
#define HEARTH_API_ARGUMENTS_H

#include "api/call.h"
#include "datatype/datatype.h"

/* What the standard calls the three parameters that describe a buffer. */
struct data_names {
    const char *buffer, *count, *type;
};

static const struct data_names buf_names = {"buf", "count", "datatype"};
static const struct data_names send_names = {"sendbuf", "sendcount", "sendtype"};
static const struct data_names recv_names = {"recvbuf", "recvcount", "recvtype"};

COLD int check_explain_data(const struct data_names *names, const void *buffer, int64_t count,
                            const struct datatype *type);

enum { NEVER_MAPPED_BYTES = 4096 };

static inline bool is_address(const void *buffer)
{
    return (uintptr_t)buffer >= NEVER_MAPPED_BYTES;
}

/* For fast paths: the size of a type whose stream is the memory at its buffer, or else 0. */
ALWAYS_INLINE int64_t contiguous_size_by_object(MPI_Datatype handle)
{
    const struct datatype *type = handle_object(handle, OBJECT_DATATYPE);
    return likely(type) ? type->contiguous_size : 0;
}

/* The length of `count` elements of `size`, or at most 0 if either is invalid. */
ALWAYS_INLINE int64_t contiguous_bytes(int64_t count, int64_t size)
{
    int64_t bytes;
    return unlikely(__builtin_mul_overflow(count, size, &bytes)) ? 0 : bytes;
}

/* A count, a committed type (NULL stands for a bad handle), and an address where they could be. */
ALWAYS_INLINE bool is_valid_data(const void *buffer, int64_t count, const struct datatype *type)
{
    int64_t bytes;
    return type && type->committed && count >= 0 &&
           !__builtin_mul_overflow(count, type->size, &bytes) &&
           (bytes == 0 || (uintptr_t)address_plus(buffer, type->true_lb) >= NEVER_MAPPED_BYTES);
}

static inline int check_data(const struct data_names *names, const void *buffer, int64_t count,
                             const struct datatype *type)
{
    if (likely(is_valid_data(buffer, count, type)))
        return MPI_SUCCESS;
    int error = check_explain_data(names, buffer, count, type);
    if (!error) /* saying so spares callers from keeping their arguments across the call */
        __builtin_unreachable();
    return error;
}

#endif
