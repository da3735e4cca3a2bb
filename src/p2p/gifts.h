/* A *gift* is a cell that its receiver keeps, and uses for a later send of its own.
 *
 * Reading a payload brings its lines to the reader's cache. Lending the cell again means fetching
 * them all back, whereas the reader can write them where they are. So where payloads flow both
 * ways, as in any exchange, gifts halve the line transfers:
 *
 *     lent     A writes (B to A), B reads (A to B); B writes (A to B), A reads (B to A)
 *     given    A writes,          B reads (A to B); B writes,          A reads (B to A)
 *
 * A process with no gift at hand lends a cell, so one-way traffic goes on as if there were none. It
 * makes new gifts only in answer to loans, and soon only seldom: gifts that drain away to a process
 * that never sends must not cost an allocation for each message. */
#ifndef HEARTH_P2P_GIFTS_H
#define HEARTH_P2P_GIFTS_H

#include "p2p/cells.h"

enum { MOST_GIFTS = 32 };

/* Those of one size. The last is the most likely to be still in the cache. */
struct gift_shelf {
    uint64_t loans_received, made;
    int count;
    shared_address cells[MOST_GIFTS];
};

/* Zero at the start. Its cells are all in this job, and on one node. */
struct gift_pool {
    struct gift_shelf by_size[CELL_SIZES];
};

/* Whether cells may pass between this process and the peer and still be where they belong. */
bool gifts_suit(const struct peer *peer);

/* A cell of at least `bytes` that is now the caller's to give, or 0. */
shared_address gift_take(struct gift_pool *pool, size_t bytes);

/* For a payload that has been read from a cell: the caller reports one or the other. */
void gift_keep(struct gift_pool *pool, shared_address payload, size_t bytes);

static inline void gift_note_loan(struct gift_pool *pool, size_t bytes)
{
    pool->by_size[cell_size_for(bytes)].loans_received++;
}

#endif
