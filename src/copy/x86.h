/* The copy kernels that only x86-64 has, for copy.c. */
#ifndef HEARTH_COPY_X86_H
#define HEARTH_COPY_X86_H

#ifdef __x86_64__

#include "base/compiler.h"

#include <x86intrin.h>

static inline void rep_movsb(char *to, const char *from, size_t bytes)
{
    if (!seam_copy(to, from, bytes, SEAM_STRING))
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

/* Whole pages, for a source in no cache. Both ranges are aligned to a line, so there is no cliff.
 */
static inline void rep_movs_cold_pages(char *to, const char *from, size_t bytes)
{
    if (seam_copy(to, from, bytes, SEAM_STRING))
        return;
    for (size_t pages = bytes / SMALL_PAGE; pages > 0; pages--) {
        for (size_t line = 0; line < SMALL_PAGE; line += CACHE_LINE)
            __builtin_prefetch(address_plus(from, SMALL_PAGE + line), 0, 0);
        size_t words = SMALL_PAGE / sizeof(uint64_t);
        __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
    }
}

/* These two copy whole lines, to an aligned place. */
__attribute__((target("avx2"))) static inline void nontemporal_with_avx2(char *to, const char *from,
                                                                         size_t bytes)
{
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        const __m256i *source = (const __m256i *)(from + at);
        __m256i a = _mm256_loadu_si256(source), b = _mm256_loadu_si256(source + 1);
        _mm256_stream_si256((__m256i *)(to + at), a);
        _mm256_stream_si256((__m256i *)(to + at) + 1, b);
    }
}

static inline void nontemporal_with_sse(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
}

#endif

#endif
