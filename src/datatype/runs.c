#include "datatype/runs.h"

enum { RUNS_AHEAD = 24, RUNS_AT_ONCE = 4 };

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

/* With a line for each run, the processor's own prefetcher does not look far enough ahead. */
ALWAYS_INLINE void strided_loop(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                int64_t count, bool target_is_wider, int64_t bytes)
{
    int64_t wider = target_is_wider ? to_stride : from_stride;
    if (wider >= CACHE_LINE) {
        for (; count > RUNS_AHEAD + RUNS_AT_ONCE; count -= RUNS_AT_ONCE) {
#pragma GCC unroll 4
            for (int i = 0; i < RUNS_AT_ONCE; i++) {
                __builtin_prefetch(address_plus(target_is_wider ? to : from, RUNS_AHEAD * wider));
                copy_one(to, from, bytes);
                to = address_plus(to, to_stride);
                from = address_plus(from, from_stride);
            }
        }
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        copy_one(address_plus(to, i * to_stride), address_plus(from, i * from_stride), bytes);
}

/* In these two the packed side's stride is a constant as well, which saves instructions. */
ALWAYS_INLINE void pack_loop(char *packed, const char *from, int64_t stride, int64_t count,
                             int64_t bytes)
{
    strided_loop(packed, bytes, from, stride, count, false, bytes);
}

ALWAYS_INLINE void unpack_loop(char *to, int64_t stride, const char *packed, int64_t count,
                               int64_t bytes)
{
    strided_loop(to, stride, packed, bytes, count, true, bytes);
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
    if (to_stride == bytes) {
        WITH_CONSTANT_SIZE(bytes, pack_loop, to, from, from_stride, count)
    } else if (from_stride == bytes) {
        WITH_CONSTANT_SIZE(bytes, unpack_loop, to, to_stride, from, count)
    } else {
        WITH_CONSTANT_SIZE(bytes, strided_loop, to, to_stride, from, from_stride, count,
                           to_stride > from_stride)
    }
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
