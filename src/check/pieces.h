/* Walking over the *pieces* of a payload: its runs of contiguous memory, in stream order. */
#ifndef HEARTH_CHECK_PIECES_H
#define HEARTH_CHECK_PIECES_H

#include "p2p/payload.h"

/* The checks for overlap keep a record for each piece, so they look at only so many of a payload,
 * and keep only so many at a time. */
enum { MOST_PIECES_OF_PAYLOAD = 1 << 16, MOST_PIECES_KEPT = 1 << 20 };

struct piece {
    uintptr_t start, end;
};

/* Orders things that start with a piece, for base/tree.h. Pieces that overlap count as equal. */
int pieces_compare(const void *one, const void *other);

struct piece_walk {
    struct payload payload;
    int64_t listed_bytes, pieces_left;
    int next, count;
    struct datatype_fragment fragments[32];
};

static inline struct piece_walk piece_walk_of(const struct payload *payload, int64_t most_pieces)
{
    return (struct piece_walk){.payload = *payload, .pieces_left = most_pieces};
}

/* False after the last. */
bool piece_walk_next(struct piece_walk *walk, struct piece *piece);

/* From the lowest byte to the highest of the elements that a payload has some of. It is not empty.
 */
struct piece piece_around(const struct payload *payload);

#endif
