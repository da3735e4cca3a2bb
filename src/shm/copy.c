#include "shm/copy.h"

#include "base/cpu.h"

/* 32 bytes at any alignment. The compiler makes it one AVX register, or two SSE or NEON ones. */
typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

/* The processor's own prefetcher starts afresh on every page. */
enum { STEP = 4 * sizeof(vector), READ_AHEAD = KIB };

ALWAYS_INLINE void copy_step(char *to, const char *from)
{
    const vector *in = (const vector *)from;
    vector a = in[0], b = in[1], c = in[2], d = in[3], *out = (vector *)to;
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
}

/* At least STEP bytes. The first and last steps overlap the aligned ones between them. */
ALWAYS_INLINE void copy_steps(char *to, const char *from, size_t bytes)
{
    copy_step(to, from);
    size_t at = STEP - (uintptr_t)to % sizeof(vector);
    for (; at + READ_AHEAD + STEP < bytes; at += STEP) {
        __builtin_prefetch(from + at + READ_AHEAD);
        __builtin_prefetch(from + at + READ_AHEAD + CACHE_LINE);
        copy_step(to + at, from + at);
    }
    for (; at + STEP < bytes; at += STEP)
        copy_step(to + at, from + at);
    copy_step(to + bytes - STEP, from + bytes - STEP);
}

#ifdef __x86_64__
static bool has_avx2;

__attribute__((constructor)) static void choose_vectors(void)
{
    has_avx2 = cpu_has_avx2();
}

__attribute__((target("avx2"))) static void copy_with_avx2(char *to, const char *from, size_t bytes)
{
    copy_steps(to, from, bytes);
}
#endif

void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES) {
        copy_small(to, from, bytes);
    } else if (bytes < STEP) {
        memcpy(to, from, STEP / 2);
        memcpy((char *)to + bytes - STEP / 2, (const char *)from + bytes - STEP / 2, STEP / 2);
#ifdef __x86_64__
    } else if (has_avx2) {
        copy_with_avx2(to, from, bytes);
#endif
    } else {
        copy_steps(to, from, bytes);
    }
}
