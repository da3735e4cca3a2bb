/* Arrays of bits, searched and filled a word at a time. Ranges are half-open. */
#ifndef HEARTH_QUEUES_BITMAP_H
#define HEARTH_QUEUES_BITMAP_H

#include "base/compiler.h"

enum { BITMAP_WORD_BITS = 64 };

static inline size_t bitmap_bytes(size_t bits)
{
    return round_up(bits, BITMAP_WORD_BITS) / 8;
}

/* The first bit in the range that has this value, or `end`. */
size_t bitmap_find(const uint64_t *bitmap, size_t start, size_t end, bool value);
void bitmap_fill(uint64_t *bitmap, size_t start, size_t end, bool value);

#endif
