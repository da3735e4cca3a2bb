#include "shm/streaming.h"

#include "base/settings.h"
#include "shm/copy.h"

enum { STREAMING_AUTO, STREAMING_YES, STREAMING_NO };
enum { BYTES_BETWEEN_PROBES = 512 * KIB, MOST_FAR_PROBES = 3 };

bool streaming_pays(const struct streaming *streaming)
{
    return settings.streaming == STREAMING_AUTO ? 2 * streaming->far_probes > MOST_FAR_PROBES
                                                : settings.streaming == STREAMING_YES;
}

#ifdef __x86_64__

#include <x86intrin.h>

static int64_t time_load(const _Atomic uint64_t *word)
{
    _mm_lfence();
    uint64_t before = __rdtsc();
    _mm_lfence();
    (void)atomic_load_explicit(word, memory_order_acquire);
    _mm_lfence();
    return (int64_t)(__rdtsc() - before);
}

/* The readers are far if a line takes nearly as long to come from them as from memory. */
void streaming_probe(struct streaming *streaming, const _Atomic uint64_t *word)
{
    static _Alignas(2 * CACHE_LINE) _Atomic uint64_t uncached[2 * CACHE_LINE / sizeof(uint64_t)];
    int64_t from_reader = time_load(word), from_own_cache = time_load(word);
    _mm_clflush((const void *)uncached);
    _mm_mfence();
    /* Interruptions only ever add time, so the least of the recent times is the best. */
    int64_t from_memory = time_load(uncached), least = streaming->from_memory;
    streaming->from_memory = least ? min64(least + least / 32, from_memory) : from_memory;

    bool is_far =
        4 * (from_reader - from_own_cache) > 3 * (streaming->from_memory - from_own_cache);
    streaming->far_probes =
        (int)max64(0, min64(MOST_FAR_PROBES, streaming->far_probes + (is_far ? 1 : -1)));
    streaming->bytes_until_probe = BYTES_BETWEEN_PROBES;
}

void streaming_copy(void *to, const void *from, size_t bytes)
{
    size_t head = -(uintptr_t)to % CACHE_LINE, at = head;
    char *out = to;
    const char *in = from;
    copy_small(out, in, head);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        const __m128i *source = (const __m128i *)(in + at);
        __m128i *line = (__m128i *)(out + at);
        __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
        __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
        _mm_stream_si128(line, a);
        _mm_stream_si128(line + 1, b);
        _mm_stream_si128(line + 2, c);
        _mm_stream_si128(line + 3, d);
    }
    copy_small(out + at, in + at, bytes - at);
    _mm_sfence();
}

#else

void streaming_probe(struct streaming *streaming, const _Atomic uint64_t *word)
{
    (void)word;
    streaming->bytes_until_probe = INT64_MAX;
}

void streaming_copy(void *to, const void *from, size_t bytes)
{
    copy_bytes(to, from, bytes);
}

#endif
