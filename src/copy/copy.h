/* Copying between a buffer and shared memory. The C library's memcpy is up to 20 times slower at
 * some distances between source and destination, which message buffers hit all the time. */
#ifndef HEARTH_COPY_COPY_H
#define HEARTH_COPY_COPY_H

#include "base/compiler.h"

#include <string.h>

enum { COPY_SMALL_BYTES = 64, COPY_LARGE_BYTES = 8 * KIB + 1 };

/* Up to COPY_SMALL_BYTES, as two overlapping moves with no call. */
ALWAYS_INLINE void copy_small(void *to, const void *from, size_t bytes)
{
    char *out = to;
    const char *in = from;
    if (bytes >= 8) {
        if (bytes <= 16) {
            memcpy(out, in, 8);
            memcpy(out + bytes - 8, in + bytes - 8, 8);
        } else if (bytes <= 32) {
            memcpy(out, in, 16);
            memcpy(out + bytes - 16, in + bytes - 16, 16);
        } else {
            memcpy(out, in, 32);
            memcpy(out + bytes - 32, in + bytes - 32, 32);
        }
    } else if (bytes >= 4) {
        memcpy(out, in, 4);
        memcpy(out + bytes - 4, in + bytes - 4, 4);
    } else if (bytes) {
        out[0] = in[0];
        out[bytes / 2] = in[bytes / 2];
        out[bytes - 1] = in[bytes - 1];
    }
}

/* Each gives the same result, for any size; the two ranges do not overlap. p2p/plan.c chooses. */
enum copy_kernel {
    COPY_NEAR,        /* the source is in a cache that this core shares */
    COPY_FAR,         /* it is in a far one */
    COPY_COLD,        /* it is part of a buffer too large for the caches; best in whole lines */
    COPY_NONTEMPORAL, /* stores past the caches; complete on return, so a release publishes them */
    COPY_REP_MOVSB,   /* whatever the machine's profile says */
};

/* For a source that may be anywhere. */
void copy_bytes(void *to, const void *from, size_t bytes);
void copy_near_bytes(void *to, const void *from, size_t bytes);
void copy_specially(enum copy_kernel kernel, void *to, const void *from, size_t bytes);

static inline void copy_with(enum copy_kernel kernel, void *to, const void *from, size_t bytes)
{
    if (likely(kernel == COPY_NEAR))
        copy_near_bytes(to, from, bytes);
    else
        copy_specially(kernel, to, from, bytes);
}

/* The same as copy_bytes and copy_near_bytes, with no call if the copy is small. */
ALWAYS_INLINE void copy_any(void *to, const void *from, size_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
    else
        copy_bytes(to, from, bytes);
}

/* For a loop over many blocks, which are mostly of one size, so that its branches are predicted.
 * Up to a few lines, a call would cost as much as its wider vectors save, or more. */
ALWAYS_INLINE void copy_alike(void *to, const void *from, size_t bytes)
{
    enum { MOST_INLINE_BYTES = 6 * COPY_SMALL_BYTES };
    if (bytes <= COPY_SMALL_BYTES || bytes > MOST_INLINE_BYTES) {
        copy_any(to, from, bytes);
        return;
    }
    size_t last = bytes - COPY_SMALL_BYTES;
    for (size_t at = 0; at < last; at += COPY_SMALL_BYTES)
        copy_small((char *)to + at, (const char *)from + at, COPY_SMALL_BYTES);
    copy_small((char *)to + last, (const char *)from + last, COPY_SMALL_BYTES);
}

ALWAYS_INLINE void copy_any_near(void *to, const void *from, size_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
    else
        copy_near_bytes(to, from, bytes);
}

#endif
