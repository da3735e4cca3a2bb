/* How much data an operation moves, and of which predefined type. */
#ifndef RANDOM_AMOUNT_H
#define RANDOM_AMOUNT_H

#include "program.h"

struct element {
    MPI_Datatype type;
    size_t width;
};

struct amount {
    struct element element;
    size_t count;
};

static inline size_t amount_bytes(struct amount amount)
{
    return amount.count * amount.element.width;
}

/* All of these roll the plan's dice. */
void amounts_start(void);
struct element element_draw(void);
struct element element_draw_unsigned(void);
/* At most `most_bytes`, often close to a size at which the library changes its method. The strand's
 * allowance of bytes is charged for `copies` of it. */
struct amount amount_draw(struct element element, size_t most_bytes, size_t copies);

static inline struct amount amount_draw_any(size_t copies)
{
    return amount_draw(element_draw(), SIZE_MAX, copies);
}

#endif
