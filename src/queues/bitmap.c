#include "queues/bitmap.h"

static size_t next_word_start(size_t bit)
{
    return (bit / BITMAP_WORD_BITS + 1) * BITMAP_WORD_BITS;
}

size_t bitmap_find(const uint64_t *bitmap, size_t start, size_t end, bool value)
{
    for (size_t at = start; at < end; at = next_word_start(at)) {
        uint64_t word = bitmap[at / BITMAP_WORD_BITS];
        uint64_t found = (value ? word : ~word) >> at % BITMAP_WORD_BITS;
        if (found)
            return min64((int64_t)at + __builtin_ctzll(found), (int64_t)end);
    }
    return end;
}

void bitmap_fill(uint64_t *bitmap, size_t start, size_t end, bool value)
{
    for (size_t at = start; at < end; at = next_word_start(at)) {
        size_t count = min64((int64_t)next_word_start(at), (int64_t)end) - at;
        uint64_t mask = UINT64_MAX >> (BITMAP_WORD_BITS - count) << at % BITMAP_WORD_BITS;
        uint64_t *word = &bitmap[at / BITMAP_WORD_BITS];
        *word = value ? *word | mask : *word & ~mask;
    }
}
