/* Seeded random choices (SplitMix64). */
#ifndef RANDOM_DICE_H
#define RANDOM_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(dice, array) ((array)[below(dice, LENGTH_OF(array))])

struct dice {
    uint64_t state;
};

/* A number that depends on both arguments, in no simple way. */
static inline uint64_t mix(uint64_t key, uint64_t detail)
{
    uint64_t z = key + (detail + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline uint64_t roll(struct dice *dice)
{
    return mix(dice->state += 0x9e3779b97f4a7c15U, 0);
}

static inline size_t below(struct dice *dice, size_t limit)
{
    return roll(dice) % limit;
}

static inline size_t between(struct dice *dice, size_t least, size_t most)
{
    return least + below(dice, most - least + 1);
}

static inline bool one_in(struct dice *dice, size_t chances)
{
    return below(dice, chances) == 0;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
