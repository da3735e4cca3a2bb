/* Argument checks that several chapters share. Each returns an error class. */
#ifndef HEARTH_API_CHECK_H
#define HEARTH_API_CHECK_H

#include "api/call.h"
#include "datatype/datatype.h"

/* The names of a buffer's arguments start with this: "", "send", "recv", "origin_", ... */
COLD int check_explain_data(const char *prefix, const void *buffer, int64_t count,
                            const struct datatype *type);

enum { NEVER_MAPPED_BYTES = 4096 };

/* A count, a committed type (NULL stands for a bad handle), and an address where they could be. */
static inline int check_data(const char *prefix, const void *buffer, int64_t count,
                             const struct datatype *type)
{
    int64_t bytes;
    if (likely(
            type && type->committed && count >= 0 &&
            !__builtin_mul_overflow(count, type->size, &bytes) &&
            (bytes == 0 || (uintptr_t)address_plus(buffer, type->true_lb) >= NEVER_MAPPED_BYTES)))
        return MPI_SUCCESS;
    int error = check_explain_data(prefix, buffer, count, type);
    if (!error) /* saying so spares callers from keeping their arguments across the call */
        __builtin_unreachable();
    return error;
}

#endif
