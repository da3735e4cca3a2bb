#include "datatype/runs.h"

enum { RUNS_AHEAD = 24 };

/* Calls an inline loop with its last argument, the size of a run, as a constant if it is common. */
#define WITH_CONSTANT_SIZE(bytes, loop, ...)                                                       \
    switch (bytes) {                                                                               \
    case 1:                                                                                        \
        loop(__VA_ARGS__, 1);                                                                      \
        break;                                                                                     \
    case 2:                                                                                        \
        loop(__VA_ARGS__, 2);                                                                      \
        break;                                                                                     \
    case 4:                                                                                        \
        loop(__VA_ARGS__, 4);                                                                      \
        break;                                                                                     \
    case 8:                                                                                        \
        loop(__VA_ARGS__, 8);                                                                      \
        break;                                                                                     \
    case 12:                                                                                       \
        loop(__VA_ARGS__, 12);                                                                     \
        break;                                                                                     \
    case 16:                                                                                       \
        loop(__VA_ARGS__, 16);                                                                     \
        break;                                                                                     \
    case 24:                                                                                       \
        loop(__VA_ARGS__, 24);                                                                     \
        break;                                                                                     \
    case 32:                                                                                       \
        loop(__VA_ARGS__, 32);                                                                     \
        break;                                                                                     \
    case 40:                                                                                       \
        loop(__VA_ARGS__, 40);                                                                     \
        break;                                                                                     \
    case 48:                                                                                       \
        loop(__VA_ARGS__, 48);                                                                     \
        break;                                                                                     \
    case 64:                                                                                       \
        loop(__VA_ARGS__, 64);                                                                     \
        break;                                                                                     \
    default:                                                                                       \
        loop(__VA_ARGS__, bytes);                                                                  \
    }

ALWAYS_INLINE void copy_one(char *to, const char *from, int64_t bytes)
{
    if (__builtin_constant_p(bytes))
        memcpy(to, from, bytes);
    else
        run_copy(to, from, bytes);
}

ALWAYS_INLINE void strided_loop(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                int64_t count, int64_t bytes)
{
    int64_t i = 0;
    /* With a line for each run, the processor's own prefetcher does not look far enough ahead. */
    if (to_stride >= CACHE_LINE || from_stride >= CACHE_LINE) {
        const char *spread = to_stride > from_stride ? to : from;
        int64_t stride = max64(to_stride, from_stride);
#pragma GCC unroll 4
        for (; i + RUNS_AHEAD < count; i++) {
            __builtin_prefetch(address_plus(spread, (i + RUNS_AHEAD) * stride));
            copy_one(address_plus(to, i * to_stride), address_plus(from, i * from_stride), bytes);
        }
    }
#pragma GCC unroll 4
    for (; i < count; i++)
        copy_one(address_plus(to, i * to_stride), address_plus(from, i * from_stride), bytes);
}

ALWAYS_INLINE void gather_loop(char *packed, const char *base, const int64_t *displacements,
                               int64_t count, int64_t bytes)
{
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++)
        copy_one(packed + i * bytes, address_plus(base, displacements[i]), bytes);
}

ALWAYS_INLINE void scatter_loop(char *base, const int64_t *displacements, const char *packed,
                                int64_t count, int64_t bytes)
{
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++)
        copy_one(address_plus(base, displacements[i]), packed + i * bytes, bytes);
}

void runs_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       int64_t count, int64_t bytes)
{
    WITH_CONSTANT_SIZE(bytes, strided_loop, to, to_stride, from, from_stride, count)
}

void runs_gather(char *packed, const char *base, const int64_t *displacements, int64_t count,
                 int64_t bytes)
{
    WITH_CONSTANT_SIZE(bytes, gather_loop, packed, base, displacements, count)
}

void runs_scatter(char *base, const int64_t *displacements, const char *packed, int64_t count,
                  int64_t bytes)
{
    WITH_CONSTANT_SIZE(bytes, scatter_loop, base, displacements, packed, count)
}
