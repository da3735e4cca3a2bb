/* A random datatype, together with a model of it that owes nothing to the library: the list of the
 * byte ranges of one *item*, in the order that they are sent. */
#ifndef RANDOM_LAYOUT_H
#define RANDOM_LAYOUT_H

#include "amount.h"

struct run {
    size_t offset, bytes;
};

struct layout {
    MPI_Datatype type;
    bool is_derived;
    size_t item_bytes, extent;
    struct run *runs;
    size_t run_count;
};

struct layout layout_plain(struct element element);
/* A layout of which a whole number of items hold `amount`. */
struct layout layout_draw(struct dice *dice, struct amount amount);
/* The model stays usable. */
void layout_free_type(struct layout *layout);
void layout_free(struct layout *layout);

/* Copy between packed bytes and consecutive items, of which the last may be partial. */
void layout_scatter(const struct layout *layout, void *items, const void *packed, size_t bytes);
void layout_gather(const struct layout *layout, const void *items, void *packed, size_t bytes);

#endif
