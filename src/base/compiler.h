/* Hints to the compiler and the processor, and a few one-line helpers that every layer uses. */
#ifndef HEARTH_BASE_COMPILER_H
#define HEARTH_BASE_COMPILER_H

#include "base/seams.h"

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
/* After a context switch or a long computation, each page that a call touches costs a TLB miss. So
 * the functions and the seldom written globals that most calls use lie together. */
#define HOT __attribute__((hot))
#define READ_MOSTLY __attribute__((section("hearth_read_mostly")))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
/* On a global's declaration: lets hot code reach it without the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Returns from the calling function if the expression gives an error class. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        int tried_error = (expression);                                                            \
        if (unlikely(tried_error))                                                                 \
            return tried_error;                                                                    \
    } while (0)

enum { KIB = 1024, MIB = KIB * KIB };
/* Processors fetch lines in pairs. Their prefetchers work within a small page, whatever the
 * kernel's. */
enum { CACHE_LINE = 64, LINE_PAIR = 2 * CACHE_LINE, SMALL_PAGE = 4 * KIB };

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The exponent of the least power of two that is not below `value`. */
static inline int ceil_log2(uint64_t value)
{
    return value <= 1 ? 0 : 64 - __builtin_clzll(value - 1);
}

/* base + offset, also when base is MPI_BOTTOM, on which C allows no arithmetic. */
static inline char *address_plus(const void *base, int64_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

/* GCC takes a function that only uses the builtin for one with no effect, and drops calls to it. */
ALWAYS_INLINE void prefetch(const void *line)
{
    __builtin_prefetch(line);
    __asm__ volatile("");
}

/* Starts taking a line away from other caches, ahead of a store to it. */
static inline void prefetch_for_writing(const void *line)
{
    if (seam_prefetch_for_writing(line))
        return;
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(line)); /* the builtin needs a newer baseline */
#else
    __builtin_prefetch(line, 1);
    __asm__ volatile("");
#endif
}

static inline void prefetch_range_for_writing(const char *start, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        prefetch_for_writing(start + at);
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* `yield` takes no time on a core without SMT */
#endif
}

#endif
