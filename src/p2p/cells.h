/* *Cells* carry the payloads that do not fit in a ring's slot. A sender has one pool per lane for
 * all its receivers, so memory follows the traffic and not the number of pairs.
 *
 * The cell is only *lent*: a receiver copies a payload out before it consumes the slot. So the
 * ring's credit also returns the cell, and the sender reuses each size of cell in a FIFO, oldest
 * first. returned.h has the cells that change hands. */
#ifndef HEARTH_P2P_CELLS_H
#define HEARTH_P2P_CELLS_H

#include "p2p/plan.h"
#include "shm/channel.h"
#include "shm/trim.h"

enum { CELL_SIZES = 10 };
static_assert(LINE_PAIR << (CELL_SIZES - 1) >= LONG_FRAGMENT, "the largest cell holds a fragment");

struct cell {
    char *bytes;
    shared_address address; /* in the sender's job */
    struct outbox *outbox;
    uint64_t free_after; /* this many of the outbox's messages have been consumed */
    struct cell *next;
};

struct cell_fifo {
    struct cell *newest;
    uint32_t count, count_at_backlog;
    uint64_t taken_since_backlog;
    bool was_used; /* since the last trim */
};

struct cell_pool {
    struct cell_fifo *by_node[MAX_NODES + 2]; /* each an array by size, made on first use */
    bool is_backlogged; /* set now and then while a FIFO grows large; the user clears it */
};

/* Sizes are numbered from 0, and double. */
static inline int cell_size_for(size_t bytes)
{
    return ceil_log2((bytes + LINE_PAIR - 1) / LINE_PAIR);
}

static inline size_t cell_bytes(int size)
{
    return (size_t)LINE_PAIR << size;
}

/* A cell of at least `bytes` for the outbox's next message. In a `wide` FIFO, which suits a long
 * stream, a cell has left its reader's own cache before its turn, and so is quicker to write. */
struct cell *cell_take(struct cell_pool *pool, struct outbox *outbox, size_t bytes, bool wide);

/* A free cell of those that serve the outbox, which is now the caller's to free; or 0. */
shared_address cell_detach(struct cell_pool *pool, const struct outbox *outbox, int size);

/* Frees the free cells of the sizes that have not been used since the last call, or of `all`. */
void cells_trim(struct cell_pool *pool, struct trim_report *report, bool all);

#endif
