/* Copying many runs of one size. Each range of sizes has a loop of its own with no call in it. */
#ifndef HEARTH_DATATYPE_RUNS_H
#define HEARTH_DATATYPE_RUNS_H

#include "copy/copy.h"

/* From here on the C library copies with `rep movsb`: see copy.h. */
enum { LONGEST_LIBRARY_RUN = 2 * KIB };

/* For runs whose sizes differ. */
ALWAYS_INLINE void run_copy(char *to, const char *from, int64_t bytes)
{
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(to, from, bytes);
    else if (bytes <= LONGEST_LIBRARY_RUN)
        memcpy(to, from, bytes);
    else
        copy_near_bytes(to, from, bytes);
}

/* Where the runs lie at one end of a copy. Run i is at base + i * stride, or with places at
 * base + places[i] * stride. */
struct run_places {
    char *base;
    const int64_t *places;
    int64_t stride;
    int64_t row_stride; /* added to the base for each further row */
};

ALWAYS_INLINE char *run_at(struct run_places end, int64_t i)
{
    return address_plus(end.base, (end.places ? end.places[i] : i) * end.stride);
}

/* Copies `rows` times `count` runs. There is one row if either end has places. If both have, they
 * differ only in their bases. */
void runs_copy(const struct run_places *to, const struct run_places *from, int64_t rows,
               int64_t count, int64_t bytes);

#endif
