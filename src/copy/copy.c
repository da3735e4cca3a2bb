#include "copy/copy.h"

#include "base/asan.h"
#include "base/cpu.h"
#include "base/settings.h"
#include "copy/profile.h"
#include "copy/x86.h"

/* 32 bytes at any alignment. The compiler makes it one AVX register, or two SSE or NEON ones. */
typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

/* In the order of the words of HEARTH_STRING_COPY. */
enum { STRINGS_AUTO, STRINGS_YES, STRINGS_NO };

enum copy_order { STRAIGHT, SIDE_BY_SIDE, FETCHING_COLD, FETCHING_FAR };
enum {
    STEP = 4 * sizeof(vector),
    SHORT_BYTES = 4 * CACHE_LINE,
    PAGE = SMALL_PAGE,
    COLD_DISTANCE = PAGE / 2,
    FAR_DISTANCE = PAGE
};

ALWAYS_INLINE void copy_step(char *to, const char *from)
{
    const vector *in = (const vector *)from;
    vector a = in[0], b = in[1], c = in[2], d = in[3], *out = (vector *)to;
    out[0] = a;
    out[1] = b;
    out[2] = c;
    out[3] = d;
}

ALWAYS_INLINE void copy_line(char *to, const char *from)
{
    vector a = ((const vector *)from)[0], b = ((const vector *)from)[1];
    ((vector *)to)[0] = a;
    ((vector *)to)[1] = b;
}

/* From a line to SHORT_BYTES. Moving some bytes twice costs less than a mispredicted branch. */
ALWAYS_INLINE void copy_short(char *to, const char *from, size_t bytes)
{
    if (bytes >= STEP && seam_copy(to, from, bytes, SEAM_LOOP))
        return;
    int64_t last = (int64_t)bytes - CACHE_LINE, second = min64(CACHE_LINE, last),
            third = min64(STEP, last);
    copy_line(to, from);
    copy_line(to + second, from + second);
    copy_line(to + third, from + third);
    copy_line(to + last, from + last);
}

/* The processor prefetches a few lines ahead in each page, and starts afresh in the next. Going
 * through several pages side by side keeps more lines under way from another cache. A group's
 * very last step is left to the caller, since `at` may lie a little way into the first page. */
ALWAYS_INLINE size_t copy_pages(char *to, const char *from, size_t at, size_t bytes, size_t pages)
{
    const size_t run = PAGE - STEP;
    for (; at + pages * PAGE - STEP <= bytes; at += pages * PAGE - STEP) {
        for (size_t done = 0; done < run; done += STEP)
#pragma GCC unroll 4
            for (size_t page = 0; page < pages; page++)
                copy_step(to + at + done + page * PAGE, from + at + done + page * PAGE);
        for (size_t page = 0; page + 1 < pages; page++)
            copy_step(to + at + run + page * PAGE, from + at + run + page * PAGE);
    }
    return at;
}

/* Fetches past the end too, for the next fragment, and asks that the lines displace nothing. */
ALWAYS_INLINE size_t copy_fetching_cold(char *to, const char *from, size_t at, size_t bytes)
{
    for (; at + STEP < bytes; at += STEP) {
        for (size_t line = 0; line < STEP; line += CACHE_LINE)
            __builtin_prefetch(address_plus(from, at + line + COLD_DISTANCE), 0, 0);
        copy_step(to + at, from + at);
    }
    return at;
}

/* Stops at the end: the lines beyond it may be in the writer's hands. */
ALWAYS_INLINE size_t copy_fetching_far(char *to, const char *from, size_t at, size_t bytes)
{
    for (size_t line = 0; line < FAR_DISTANCE; line += CACHE_LINE)
        prefetch(from + at + line);
    for (; at + FAR_DISTANCE + CACHE_LINE < bytes; at += STEP) {
        for (size_t line = 0; line < STEP; line += CACHE_LINE)
            prefetch(from + at + line + FAR_DISTANCE);
        copy_step(to + at, from + at);
    }
    return at;
}

/* At least STEP bytes. The first and last steps overlap the aligned ones between them. */
ALWAYS_INLINE void copy_steps(char *to, const char *from, size_t bytes, enum copy_order order)
{
    if (seam_copy(to, from, bytes, SEAM_LOOP))
        return;
    size_t at = -(uintptr_t)to % sizeof(vector);
    if (at)
        copy_step(to, from);
    if (order == SIDE_BY_SIDE) {
        at = copy_pages(to, from, at, bytes, 4);
        at = copy_pages(to, from, at, bytes, 2);
    } else if (order == FETCHING_COLD) {
        at = copy_fetching_cold(to, from, at, bytes);
    } else if (order == FETCHING_FAR) {
        at = copy_fetching_far(to, from, at, bytes);
    }
    for (; at + STEP < bytes; at += STEP)
        copy_step(to + at, from + at);
    copy_step(to + bytes - STEP, from + bytes - STEP);
}

#ifdef __x86_64__
READ_MOSTLY static bool has_avx2;

__attribute__((constructor)) static void choose_vectors(void)
{
    has_avx2 = cpu_has_avx2() && !under_asan(); /* which stops an overflow in memcpy */
}

__attribute__((target("avx2"))) static void copy_with_avx2(char *to, const char *from, size_t bytes,
                                                           enum copy_order order)
{
    copy_steps(to, from, bytes, order);
}

HOT __attribute__((target("avx2"))) static void copy_short_with_avx2(char *to, const char *from,
                                                                     size_t bytes)
{
    copy_short(to, from, bytes);
}

HOT __attribute__((target("avx2"))) static void copy_straight_with_avx2(char *to, const char *from,
                                                                        size_t bytes)
{
    copy_steps(to, from, bytes, STRAIGHT);
}

ALWAYS_INLINE bool uses_rep_movsb(size_t bytes)
{
    if (bytes < COPY_LARGE_BYTES || !has_avx2)
        return false;
    return settings.string_copy == STRINGS_AUTO ? copy_profile()->prefers_rep_movsb
                                                : settings.string_copy == STRINGS_YES;
}
#endif

static NOINLINE void copy_otherwise(void *to, const void *from, size_t bytes, enum copy_order order)
{
    if (unlikely(under_asan()))
        memcpy(to, from, bytes);
    else if (bytes <= SHORT_BYTES)
        copy_short(to, from, bytes);
#ifdef __x86_64__
    else if (order <= SIDE_BY_SIDE && uses_rep_movsb(bytes))
        rep_movsb(to, from, bytes);
    else if (has_avx2)
        copy_with_avx2(to, from, bytes, order);
#endif
    else
        copy_steps(to, from, bytes, order);
}

ALWAYS_INLINE void copy(void *to, const void *from, size_t bytes, enum copy_order order)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
#ifdef __x86_64__
    else if (likely(has_avx2) && bytes <= SHORT_BYTES)
        copy_short_with_avx2(to, from, bytes);
    else if (likely(has_avx2) && bytes <= PAGE && order <= SIDE_BY_SIDE)
        copy_straight_with_avx2(to, from, bytes);
#endif
    else
        copy_otherwise(to, from, bytes, order);
}

HOT void copy_bytes(void *to, const void *from, size_t bytes)
{
    copy(to, from, bytes, SIDE_BY_SIDE);
}

HOT void copy_near_bytes(void *to, const void *from, size_t bytes)
{
    copy(to, from, bytes, STRAIGHT);
}

static void copy_far(char *to, const char *from, size_t bytes)
{
    bool prefetches = bytes >= COPY_LARGE_BYTES && copy_profile()->prefetches_far_reads;
    copy(to, from, bytes, prefetches ? FETCHING_FAR : SIDE_BY_SIDE);
}

static void copy_cold(char *to, const char *from, size_t bytes)
{
    size_t done = 0;
#ifdef __x86_64__
    if (has_avx2 && settings.string_copy != STRINGS_NO &&
        ((uintptr_t)to | (uintptr_t)from) % CACHE_LINE == 0) {
        done = bytes / PAGE * PAGE;
        rep_movs_cold_pages(to, from, done);
    }
#endif
    copy(to + done, from + done, bytes - done, FETCHING_COLD);
}

#ifdef __x86_64__
static void copy_nontemporal(char *to, const char *from, size_t bytes)
{
    size_t head = -(uintptr_t)to % CACHE_LINE, lines = (bytes - head) / CACHE_LINE * CACHE_LINE;
    copy_small(to, from, head);
    if (!seam_copy(to + head, from + head, lines, SEAM_NON_TEMPORAL))
        (has_avx2 ? nontemporal_with_avx2 : nontemporal_with_sse)(to + head, from + head, lines);
    copy_small(to + head + lines, from + head + lines, bytes - head - lines);
    _mm_sfence();
}
#endif

void copy_specially(enum copy_kernel kernel, void *to, const void *from, size_t bytes)
{
    if (kernel == COPY_FAR)
        copy_far(to, from, bytes);
    else if (kernel == COPY_COLD)
        copy_cold(to, from, bytes);
#ifdef __x86_64__
    else if (kernel == COPY_NONTEMPORAL && bytes >= PAGE && !under_asan())
        copy_nontemporal(to, from, bytes);
    else if (kernel == COPY_REP_MOVSB)
        rep_movsb(to, from, bytes);
#endif
    else
        copy_bytes(to, from, bytes);
}
