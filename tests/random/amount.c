#include "amount.h"

#include <stdlib.h>

enum { INLINE_BYTES = 40, FLAG_INLINE_BYTES = 48 }; /* as in p2p/packet.h and coll/control.h */
enum { SMALL_BYTES = 300 };

/* A strand's allowance keeps it short: once that is spent, its messages are small. */
void amounts_start(void)
{
    static const size_t largest[] = {SMALL_BYTES, 5 * KIB,   40 * KIB, 40 * KIB,
                                     300 * KIB,   300 * KIB, 6 * MIB};
    strand.largest_bytes = PICK(PLAN, largest);
    strand.bytes_left = 8 * MIB + 3 * strand.largest_bytes;
}

struct element element_draw_unsigned(void)
{
    const struct element elements[] = {
        {MPI_UINT8_T, 1}, {MPI_UINT16_T, 2}, {MPI_UINT32_T, 4}, {MPI_UINT64_T, 8}};
    return PICK(PLAN, elements);
}

struct element element_draw(void)
{
    return one_in(PLAN, 2) ? (struct element){MPI_BYTE, 1} : element_draw_unsigned();
}

static size_t setting(const char *name, size_t otherwise)
{
    const char *text = getenv(name);
    if (!text)
        return otherwise;
    char *suffix;
    size_t number = strtoul(text, &suffix, 10);
    return *suffix == 'K' ? number * KIB : number;
}

/* The library's fixed thresholds are powers of two, apart from what fits in a cache line. */
static size_t draw_threshold(void)
{
    switch (below(PLAN, 8)) {
    case 0:
        return one_in(PLAN, 2) ? INLINE_BYTES : FLAG_INLINE_BYTES;
    case 1:
        return setting("HEARTH_EAGER_LIMIT", 16 * KIB);
    case 2:
        return setting("HEARTH_COLL_PIECE", 16 * KIB) * between(PLAN, 1, 8);
    default:
        return (size_t)1 << between(PLAN, 3, 22);
    }
}

static size_t draw_count(size_t width)
{
    if (one_in(PLAN, 3))
        return below(PLAN, 65) / width;
    if (one_in(PLAN, 2))
        return below(PLAN, (size_t)3 << between(PLAN, 5, 21)) / width;
    size_t count = draw_threshold() / width;
    size_t distance = below(PLAN, one_in(PLAN, 4) ? 70 : 2);
    return one_in(PLAN, 2) ? count + distance : count - smaller(distance, count);
}

struct amount amount_draw(struct element element, size_t most_bytes, size_t copies)
{
    size_t affordable = SMALL_BYTES + strand.bytes_left / copies;
    most_bytes = smaller(most_bytes, smaller(strand.largest_bytes, affordable));
    struct amount amount = {element, 0};
    do
        amount.count = draw_count(element.width);
    while (amount_bytes(amount) > most_bytes);
    strand.bytes_left -= smaller(strand.bytes_left, amount_bytes(amount) * copies);
    return amount;
}
