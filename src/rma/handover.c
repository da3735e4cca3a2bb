#include "rma/handover.h"

#include "shm/streaming.h"

enum { PROBED_BYTES = 32 * KIB }; /* below this, a probe costs more than it can save */

#ifdef __x86_64__

#include <x86intrin.h>

enum { CALIBRATION_LOADS = 9 };

static int64_t time_load(const volatile char *byte)
{
    _mm_lfence();
    uint64_t before = __rdtsc();
    _mm_lfence();
    (void)*byte;
    _mm_lfence();
    return (int64_t)(__rdtsc() - before);
}

/* Three quarters of the way from a cached load to one from memory. Interruptions only ever add
 * time, so the least times are the best. */
static COLD int64_t measure_distant_load(void)
{
    static _Alignas(2 * CACHE_LINE) char line[2 * CACHE_LINE];
    int64_t from_memory = INT64_MAX / 4, from_cache = INT64_MAX / 4;
    for (int i = 0; i < CALIBRATION_LOADS; i++) {
        _mm_clflush(line);
        _mm_mfence();
        int64_t first = time_load(line), second = time_load(line);
        from_cache = min64(from_cache, second);
        if (first > 2 * second) /* or else the line was fetched ahead of the load */
            from_memory = min64(from_memory, first);
    }
    return (from_cache + 3 * from_memory) / 4;
}

static bool is_distant(const char *witness)
{
    static _Atomic int64_t distant_load;
    int64_t ticks = atomic_load_explicit(&distant_load, memory_order_relaxed);
    if (unlikely(!ticks)) {
        ticks = measure_distant_load();
        atomic_store_explicit(&distant_load, ticks, memory_order_relaxed);
    }
    return time_load(witness) > ticks;
}

#else

static bool is_distant(const char *witness)
{
    (void)witness;
    return false;
}

#endif

/* Unanimous probes leave streaming_pays only HEARTH_STREAMING to weigh. */
static bool wants_streaming(const char *witness)
{
    return streaming_pays(&(struct streaming){.far_probes = is_distant(witness) ? INT8_MAX : 0});
}

void handover_copy_large(char *to, const char *from, size_t bytes)
{
    size_t witness = bytes / 2 - ((uintptr_t)to + bytes / 2) % CACHE_LINE,
           rest = witness + CACHE_LINE;
    if (bytes < PROBED_BYTES || !wants_streaming(to + witness)) {
        copy_own_bytes(to, from, bytes);
        return;
    }
    streaming_copy(to, from, witness);
    memcpy(to + witness, from + witness, CACHE_LINE);
    streaming_copy(to + rest, from + rest, bytes - rest);
}
