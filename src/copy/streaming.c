#include "copy/streaming.h"

#include "base/cpu.h"
#include "base/seams.h"
#include "base/settings.h"
#include "copy/copy.h"

enum { STREAMING_AUTO, STREAMING_YES, STREAMING_NO };
enum { BYTES_BETWEEN_PROBES = 512 * KIB, MOST_FAR_PROBES = 3 };

bool streaming_pays(const struct streaming *streaming)
{
    return settings.streaming == STREAMING_AUTO ? 2 * streaming->far_probes > MOST_FAR_PROBES
                                                : settings.streaming == STREAMING_YES;
}

#ifdef __x86_64__

#include <x86intrin.h>

enum { CALIBRATION_LOADS = 9 };

/* In ticks. */
static int64_t time_load(const void *byte)
{
    _mm_lfence();
    uint64_t before = __rdtsc();
    _mm_lfence();
    (void)atomic_load_explicit((const _Atomic char *)byte, memory_order_acquire);
    _mm_lfence();
    return (int64_t)(__rdtsc() - before);
}

struct load_times {
    int64_t from_cache, from_memory; /* the latter is 0 if it could not be measured */
};

static struct load_times time_both_loads(void)
{
    static _Alignas(2 * CACHE_LINE) _Atomic char line[2 * CACHE_LINE];
    _mm_clflush((const void *)line);
    _mm_mfence();
    int64_t first = time_load(line), second = time_load(line);
    /* The processor may have fetched the line ahead of the first load. */
    return (struct load_times){second, first > 2 * second ? first : 0};
}

/* A line is far if it takes nearly as long to come as one from memory. */
static int64_t longest_near_load(struct load_times times)
{
    return (times.from_cache + 3 * times.from_memory) / 4;
}

void streaming_probe(struct streaming *streaming, const _Atomic uint64_t *word)
{
    int64_t from_reader = time_load(word);
    struct load_times times = time_both_loads();
    /* Interruptions only ever add time, so the least of the recent times is the best. */
    int64_t least = streaming->from_memory;
    if (times.from_memory)
        streaming->from_memory =
            least ? min64(least + least / 32, times.from_memory) : times.from_memory;
    times.from_memory = streaming->from_memory;

    /* The processor may have fetched the line already, which says nothing. Try again soon. */
    if (!times.from_memory ||
        8 * (from_reader - times.from_cache) < times.from_memory - times.from_cache) {
        streaming->bytes_until_probe = BYTES_BETWEEN_PROBES / 8;
        return;
    }
    int step = from_reader > longest_near_load(times) ? 1 : -1;
    streaming->far_probes = (int)max64(0, min64(MOST_FAR_PROBES, streaming->far_probes + step));
    streaming->bytes_until_probe = BYTES_BETWEEN_PROBES;
}

static COLD struct load_times least_load_times(void)
{
    struct load_times least = {INT64_MAX / 4, INT64_MAX / 4};
    for (int i = 0; i < CALIBRATION_LOADS; i++) {
        struct load_times times = time_both_loads();
        least.from_cache = min64(least.from_cache, times.from_cache);
        if (times.from_memory)
            least.from_memory = min64(least.from_memory, times.from_memory);
    }
    return least;
}

enum distance streaming_distance_of(const void *byte)
{
    static _Atomic int64_t longest_near;
    int64_t ticks = atomic_load_explicit(&longest_near, memory_order_relaxed);
    if (unlikely(!ticks)) {
        ticks = longest_near_load(least_load_times());
        atomic_store_explicit(&longest_near, ticks, memory_order_relaxed);
    }
    return time_load(byte) > ticks ? DISTANCE_FAR : DISTANCE_NEAR;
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
    if (!seam_copy(out + head, in + head, lines, SEAM_NON_TEMPORAL))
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

enum distance streaming_distance_of(const void *byte)
{
    (void)byte;
    return DISTANCE_UNKNOWN;
}

void streaming_copy(void *to, const void *from, size_t bytes)
{
    copy_bytes(to, from, bytes);
}

#endif

bool streaming_pays_at(const void *byte)
{
    return settings.streaming == STREAMING_AUTO ? streaming_distance_of(byte) == DISTANCE_FAR
                                                : settings.streaming == STREAMING_YES;
}
