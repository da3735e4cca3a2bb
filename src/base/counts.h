/* A view of a caller's array of counts or displacements, which may be int or 64 bits wide. */
#ifndef HEARTH_BASE_COUNTS_H
#define HEARTH_BASE_COUNTS_H

#include <stddef.h>
#include <stdint.h>

struct counts {
    const void *values;
    size_t width;
};

static inline int64_t counts_at(struct counts counts, int64_t i)
{
    return counts.width == sizeof(int) ? ((const int *)counts.values)[i]
                                       : ((const int64_t *)counts.values)[i];
}

#endif
