/* A bitmap of the parts of a buffer that have been filled. Many processes may mark it at once; they
 * order that before the reading by their own means. Starts zeroed. */
#ifndef HEARTH_IO_COVERAGE_H
#define HEARTH_IO_COVERAGE_H

#include "datatype/datatype.h"

typedef _Atomic uint64_t coverage_word;

/* Each bit stands for 2^shift bytes. Fragments ascend, and their edges, less `origin`, are
 * multiples of that. */
void coverage_mark(coverage_word *map, int shift, int64_t origin,
                   const struct datatype_fragment *fragments, int count);

/* The first bit from `from` on that has this value, or `bits` if there is none. */
int64_t coverage_find(const coverage_word *map, int64_t bits, int64_t from, bool value);

void coverage_clear(coverage_word *map, int64_t bits);

#endif
