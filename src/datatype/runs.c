#include "datatype/runs.h"

#include "base/asan.h"
#include "base/cpu.h"

enum { RUNS_AHEAD = 24, RUNS_AT_ONCE = 4 };

/* How a run is copied. All but `bytes` is a constant in each loop. */
struct run_size {
    int64_t bytes;
    int head, tail; /* moves from its start and up to its end, which may overlap */
    enum { NO_MIDDLE, VECTORS, CALL } middle;
};

/* At any alignment. */
typedef char run_vector __attribute__((vector_size(32), aligned(1), may_alias));

ALWAYS_INLINE void copy_vectors(char *to, const char *from, int64_t bytes)
{
    const int64_t one = sizeof(run_vector);
    if (seam_copy(to, from, bytes, SEAM_LOOP))
        return;
    *(run_vector *)to = *(const run_vector *)from;
    int64_t at = one - (uintptr_t)to % one;
    for (; at + 2 * one < bytes; at += 2 * one) {
        run_vector a = *(const run_vector *)(from + at), b = *(const run_vector *)(from + at + one);
        *(run_vector *)(to + at) = a;
        *(run_vector *)(to + at + one) = b;
    }
    if (at + one < bytes)
        *(run_vector *)(to + at) = *(const run_vector *)(from + at);
    *(run_vector *)(to + bytes - one) = *(const run_vector *)(from + bytes - one);
}

ALWAYS_INLINE void copy_one(char *to, const char *from, struct run_size size)
{
    if (size.middle == CALL) {
        run_copy(to, from, size.bytes);
    } else if (size.middle == VECTORS) {
        copy_vectors(to, from, size.bytes);
    } else {
        memcpy(to, from, size.head);
        if (size.tail)
            memcpy(to + size.bytes - size.tail, from + size.bytes - size.tail, size.tail);
    }
}

/* With a line for each run, the processor's own prefetcher does not look far enough ahead. */
ALWAYS_INLINE void copy_row(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                            int64_t count, struct run_size size)
{
    int64_t wider = max64(to_stride, from_stride);
    if (count > RUNS_AHEAD + RUNS_AT_ONCE && wider >= CACHE_LINE && size.middle == NO_MIDDLE) {
        const char *ahead = address_plus(to_stride > from_stride ? to : from, RUNS_AHEAD * wider);
        for (; count > RUNS_AHEAD + RUNS_AT_ONCE; count -= RUNS_AT_ONCE) {
#pragma GCC unroll 4
            for (int i = 0; i < RUNS_AT_ONCE; i++) {
                prefetch(ahead);
                copy_one(to, from, size);
                ahead = address_plus(ahead, wider);
                to = address_plus(to, to_stride);
                from = address_plus(from, from_stride);
            }
        }
    }
    for (; size.middle == NO_MIDDLE && count >= RUNS_AT_ONCE; count -= RUNS_AT_ONCE) {
#pragma GCC unroll 4
        for (int i = 0; i < RUNS_AT_ONCE; i++)
            copy_one(address_plus(to, i * to_stride), address_plus(from, i * from_stride), size);
        to = address_plus(to, RUNS_AT_ONCE * (uint64_t)to_stride);
        from = address_plus(from, RUNS_AT_ONCE * (uint64_t)from_stride);
    }
    for (; count > 0;
         count--, to = address_plus(to, to_stride), from = address_plus(from, from_stride))
        copy_one(to, from, size);
}

/* Finds several runs before it copies them, so that no store holds up the loads of the places. */
ALWAYS_INLINE void copy_placed(struct run_places to, struct run_places from, int64_t count,
                               struct run_size size)
{
    int64_t done = 0;
    for (; size.middle == NO_MIDDLE && done + RUNS_AT_ONCE <= count; done += RUNS_AT_ONCE) {
        char *out[RUNS_AT_ONCE], *in[RUNS_AT_ONCE];
#pragma GCC unroll 4
        for (int i = 0; i < RUNS_AT_ONCE; i++) {
            out[i] = run_at(to, done + i);
            in[i] = run_at(from, done + i);
        }
#pragma GCC unroll 4
        for (int i = 0; i < RUNS_AT_ONCE; i++)
            copy_one(out[i], in[i], size);
    }
    for (; done < count; done++)
        copy_one(run_at(to, done), run_at(from, done), size);
}

ALWAYS_INLINE void copy_all(struct run_places to, struct run_places from, int64_t rows,
                            int64_t count, struct run_size size)
{
    /* Each of these calls becomes a loop of its own, with no test for places in it. */
    if (to.places && from.places)
        copy_placed(to, (struct run_places){from.base, to.places, to.stride, 0}, count, size);
    else if (to.places)
        copy_placed(to, (struct run_places){from.base, NULL, from.stride, 0}, count, size);
    else if (from.places)
        copy_placed((struct run_places){to.base, NULL, to.stride, 0}, from, count, size);
    else
        for (int64_t row = 0; row < rows; row++)
            copy_row(address_plus(to.base, row * to.row_stride), to.stride,
                     address_plus(from.base, row * from.row_stride), from.stride, count, size);
}

typedef void runs_loop(const struct run_places *to, const struct run_places *from, int64_t rows,
                       int64_t count, int64_t bytes);

#define DEFINE_LOOP(name, ...)                                                                     \
    static void name(const struct run_places *to, const struct run_places *from, int64_t rows,     \
                     int64_t count, int64_t bytes)                                                 \
    {                                                                                              \
        copy_all(*to, *from, rows, count, (struct run_size){bytes, __VA_ARGS__});                  \
    }

/* clang-format off */
DEFINE_LOOP(copy_1, 1, 0, NO_MIDDLE)
DEFINE_LOOP(copy_2, 2, 0, NO_MIDDLE)
DEFINE_LOOP(copy_3, 2, 1, NO_MIDDLE)
DEFINE_LOOP(copy_4, 4, 0, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_7, 4, 4, NO_MIDDLE)
DEFINE_LOOP(copy_8, 8, 0, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_15, 8, 8, NO_MIDDLE)
DEFINE_LOOP(copy_16, 16, 0, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_24, 16, 8, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_32, 16, 16, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_48, 32, 16, NO_MIDDLE)
DEFINE_LOOP(copy_up_to_64, 48, 16, NO_MIDDLE)
DEFINE_LOOP(copy_by_calls, 0, 0, CALL)
#ifdef __x86_64__
__attribute__((target("avx2"))) DEFINE_LOOP(copy_with_avx2, 0, 0, VECTORS)
#endif

static runs_loop *const short_loops[COPY_SMALL_BYTES + 1] = {
    [1] = copy_1,   [2] = copy_2,                [3] = copy_3,
    [4] = copy_4,   [5 ... 7] = copy_up_to_7,
    [8] = copy_8,   [9 ... 15] = copy_up_to_15,
    [16] = copy_16, [17 ... 24] = copy_up_to_24, [25 ... 32] = copy_up_to_32,
                    [33 ... 48] = copy_up_to_48, [49 ... 64] = copy_up_to_64,
};
/* clang-format on */

static runs_loop *middling_loop = copy_by_calls;

#ifdef __x86_64__
__attribute__((constructor)) static void choose_loop(void)
{
    if (cpu_has_avx2() && !under_asan()) /* which stops an overflow in memcpy */
        middling_loop = copy_with_avx2;
}
#endif

void runs_copy(const struct run_places *to, const struct run_places *from, int64_t rows,
               int64_t count, int64_t bytes)
{
    runs_loop *loop = bytes <= COPY_SMALL_BYTES      ? short_loops[bytes]
                      : bytes <= LONGEST_LIBRARY_RUN ? middling_loop
                                                     : copy_by_calls;
    loop(to, from, rows, count, bytes);
}
