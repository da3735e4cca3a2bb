#include "shm/streaming.h"

#include "base/cpu.h"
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
    if (from_memory > 2 * from_own_cache) /* or else the line was fetched ahead of the load */
        streaming->from_memory = least ? min64(least + least / 32, from_memory) : from_memory;

    /* The processor may have fetched the line already, which says nothing. Try again soon. */
    if (!streaming->from_memory ||
        8 * (from_reader - from_own_cache) < streaming->from_memory - from_own_cache) {
        streaming->bytes_until_probe = BYTES_BETWEEN_PROBES / 8;
        return;
    }
    bool is_far =
        4 * (from_reader - from_own_cache) > 3 * (streaming->from_memory - from_own_cache);
    streaming->far_probes =
        (int)max64(0, min64(MOST_FAR_PROBES, streaming->far_probes + (is_far ? 1 : -1)));
    streaming->bytes_until_probe = BYTES_BETWEEN_PROBES;
}

/* These copy whole lines, to an aligned place. */
__attribute__((target("avx2"))) static void stream_with_avx2(char *out, const char *in,
                                                             size_t bytes)
{
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        const __m256i *source = (const __m256i *)(in + at);
        __m256i a = _mm256_loadu_si256(source), b = _mm256_loadu_si256(source + 1);
        _mm256_stream_si256((__m256i *)(out + at), a);
        _mm256_stream_si256((__m256i *)(out + at) + 1, b);
    }
}

static void stream_with_sse(char *out, const char *in, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(out + at), _mm_loadu_si128((const __m128i *)(in + at)));
}

void streaming_copy(void *to, const void *from, size_t bytes)
{
    size_t head = -(uintptr_t)to % CACHE_LINE, lines = (bytes - head) / CACHE_LINE * CACHE_LINE;
    char *out = to;
    const char *in = from;
    copy_small(out, in, head);
    (cpu_has_avx2() ? stream_with_avx2 : stream_with_sse)(out + head, in + head, lines);
    copy_small(out + head + lines, in + head + lines, bytes - head - lines);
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
