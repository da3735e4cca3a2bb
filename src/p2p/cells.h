/* *Cells* carry the payloads that do not fit in a ring's slot. A sender has one pool per lane for
 * all its receivers, so memory follows the traffic and not the number of pairs.
 *
 * The cell is only *lent*: a receiver copies a payload out before it consumes the slot. So the
 * ring's credit also returns the cell, and the sender reuses each size of cell in a circle, oldest
 * first. gifts.h has the cells that do not come back. */
#ifndef HEARTH_P2P_CELLS_H
#define HEARTH_P2P_CELLS_H

#include "copy/copy.h"
#include "shm/channel.h"

enum { CELL_SIZES = 11, LARGEST_CELL = CACHE_LINE << (CELL_SIZES - 1) };

struct cell {
    char *bytes;
    shared_address address; /* in the sender's job */
    struct outbox *outbox;
    uint64_t free_after; /* this many of the outbox's messages have been consumed */
    struct cell *next;
};

struct cell_circle {
    struct cell *newest;
    size_t count;
};

struct cell_pool {
    struct cell_circle *by_node[MAX_NODES + 2]; /* each an array by size, made on first use */
};

/* Sizes are numbered from 0, and double. */
static inline int cell_size_for(size_t bytes)
{
    return ceil_log2((bytes + CACHE_LINE - 1) / CACHE_LINE);
}

static inline size_t cell_bytes(int size)
{
    return (size_t)CACHE_LINE << size;
}

/* A large cell has a line to spare, so that its payload may begin at copy_best_shift. */
static inline size_t cell_block_bytes(size_t bytes)
{
    return bytes >= COPY_LARGE_BYTES ? bytes + CACHE_LINE : bytes;
}

/* A cell of at least `bytes` for the outbox's next message. In a `wide` circle, which suits a long
 * stream, a cell has left its reader's own cache before its turn, and so is quicker to write. */
struct cell *cell_take(struct cell_pool *pool, struct outbox *outbox, size_t bytes, bool wide);

#endif
