#include "io/coverage.h"

enum { WORD_BITS = 64 };

static void set_bits(coverage_word *word, uint64_t bits)
{
    if (bits == UINT64_MAX)
        atomic_store_explicit(word, bits, memory_order_relaxed);
    else if (bits)
        atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
}

void coverage_mark(coverage_word *map, int shift, int64_t origin,
                   const struct datatype_fragment *fragments, int count)
{
    /* Small fragments share a word, and then share one atomic operation. */
    uint64_t word = 0, gathered = 0;
    for (const struct datatype_fragment *fragment = fragments; fragment < fragments + count;
         fragment++) {
        uint64_t bit = (uint64_t)(fragment->displacement - origin) >> shift;
        uint64_t end = bit + ((uint64_t)fragment->bytes >> shift);
        while (bit < end) {
            if (bit / WORD_BITS != word) {
                set_bits(&map[word], gathered);
                word = bit / WORD_BITS;
                gathered = 0;
            }
            uint64_t width = min64(end - bit, WORD_BITS - bit % WORD_BITS);
            gathered |= UINT64_MAX >> (WORD_BITS - width) << bit % WORD_BITS;
            bit += width;
        }
    }
    set_bits(&map[word], gathered);
}

int64_t coverage_find(const coverage_word *map, int64_t bits, int64_t from, bool value)
{
    for (; from < bits; from += WORD_BITS - from % WORD_BITS) {
        uint64_t word = atomic_load_explicit(&map[from / WORD_BITS], memory_order_relaxed);
        uint64_t matches = (value ? word : ~word) >> from % WORD_BITS;
        if (matches)
            return min64(from + __builtin_ctzll(matches), bits);
    }
    return bits;
}

void coverage_clear(coverage_word *map, int64_t bits)
{
    for (int64_t word = 0; word * WORD_BITS < bits; word++)
        atomic_store_explicit(&map[word], 0, memory_order_relaxed);
}
