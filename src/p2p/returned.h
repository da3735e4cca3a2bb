/* A *returned buffer* is a cell that its receiver keeps, and uses for a later send of its own.
 *
 * Reading a payload brings its lines to the reader's cache. Lending the cell again means fetching
 * them all back, whereas the reader can write them where they are. So where payloads flow both
 * ways, as in any exchange, returned buffers halve the line transfers:
 *
 *     lent       A writes (B to A), B reads (A to B); B writes (A to B), A reads (B to A)
 *     returned   A writes,          B reads (A to B); B writes,          A reads (B to A)
 *
 * A process with none at hand lends a cell, so one-way traffic goes on as if there were none. It
 * makes new ones only in answer to lent cells, and soon only seldom: buffers that drain away to a
 * process that never sends must not cost an allocation for each message. It makes them from the
 * cells that it has lent and got back, which would otherwise lie idle, before it touches new pages.
 */
#ifndef HEARTH_P2P_RETURNED_H
#define HEARTH_P2P_RETURNED_H

#include "p2p/cells.h"

enum { MOST_RETURNED = 32 };

/* Those of one size. The last is the most likely to be still in the cache. */
struct returned_stack {
    uint64_t lent_received, made;
    int count;
    int unneeded; /* this many at the bottom have stayed there since the last trim */
    shared_address cells[MOST_RETURNED];
};

/* Zero at the start. Its cells are all in this job, and on one node. */
struct returned_pool {
    struct returned_stack by_size[CELL_SIZES];
};

/* Whether cells may pass between this process and the peer and still be where they belong. */
bool returned_buffers_suit(const struct peer *peer);

/* A cell of at least `bytes` that is now the caller's to send through the outbox, or 0. */
shared_address returned_take(struct returned_pool *pool, struct cell_pool *lent,
                             const struct outbox *outbox, size_t bytes);

/* For a payload that has been read from a cell: the caller reports one or the other. */
void returned_keep(struct returned_pool *pool, shared_address cell, size_t bytes);

static inline void returned_note_lent(struct returned_pool *pool, size_t bytes)
{
    pool->by_size[cell_size_for(bytes)].lent_received++;
}

/* Frees those that have not been needed since the last call, or `all`. */
void returned_trim(struct returned_pool *pool, struct trim_report *report, bool all);

#endif
