/* Copying many short runs. Each common size has a loop of its own with no call in it. */
#ifndef HEARTH_DATATYPE_RUNS_H
#define HEARTH_DATATYPE_RUNS_H

#include "base/compiler.h"

#include <string.h>

/* Copies from `part` to 2 * `part` bytes as a head and a tail, which may overlap. */
ALWAYS_INLINE void run_copy_ends(char *to, const char *from, int64_t bytes, int64_t part)
{
    memcpy(to, from, part);
    memcpy(to + bytes - part, from + bytes - part, part);
}

/* `bytes` is at least 1. */
ALWAYS_INLINE void run_copy(char *to, const char *from, int64_t bytes)
{
    if (bytes > 64)
        memcpy(to, from, bytes);
    else if (bytes > 32)
        run_copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
        run_copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        run_copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        run_copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        run_copy_ends(to, from, bytes, 2);
    else
        *to = *from;
}

void runs_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       int64_t count, int64_t bytes);
void runs_gather(char *packed, const char *base, const int64_t *displacements, int64_t count,
                 int64_t bytes);
void runs_scatter(char *base, const int64_t *displacements, const char *packed, int64_t count,
                  int64_t bytes);

#endif
