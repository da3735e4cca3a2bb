/* A *cursor* is how the two ends of a rendezvous agree who does what: one counter in shared memory
 * that only ever grows.
 *
 *     ticket            announced. The receiver's step from here is the match, and the sender's a
 *                       cancellation, so exactly one of them succeeds.
 *     ticket + 1 + n    matched, and the first n bytes are spoken for.
 *
 * The next use of the cursor starts where this one can end at most, so a latecomer finds nothing to
 * take. The counter only divides the work; the bytes themselves are ordered by the packets. */
#ifndef HEARTH_P2P_CURSOR_H
#define HEARTH_P2P_CURSOR_H

#include "base/slab.h"
#include "p2p/packet.h"
#include "p2p/payload.h"
#include "shm/trim.h"

struct cursor {
    _Alignas(CACHE_LINE) _Atomic uint64_t counter;
    /* Written by the sender before its RTS. */
    struct reach buffer;
    struct copy_plan plan;
    uint32_t request;
    shared_address label; /* see observe/hooks.h */
};

/* The sender's private note of a cursor. */
struct cursor_handle {
    shared_address address;
    uint64_t next_ticket;
    struct cursor_handle *next_spare;
    bool is_at_next_ticket; /* the counter is */
    bool was_withdrawn;     /* so a receiver may look at it at any time, and it is never freed */
};

/* Zero at the start. */
struct cursor_pool {
    struct cursor_handle *spares;
    int64_t spare_count, unneeded; /* this many have stayed spare since the last trim */
    struct slab_size handles;
};

/* Takes a spare cursor or makes one, and fills in the RTS for a message of `bytes`. */
struct cursor_handle *cursor_open(struct cursor_pool *pool, struct slab_pool *slabs, int64_t bytes,
                                  struct rts *rts);
/* The same for a short RTS, whose counter ends at the next ticket. So the sender need not write the
 * line, and it stays with a receiver that gets several. */
struct cursor_handle *cursor_open_short(struct cursor_pool *pool, struct slab_pool *slabs,
                                        int64_t bytes, struct rts *rts);
void cursor_close(struct cursor_pool *pool, struct cursor_handle *handle);

/* Frees the spares that have not been needed since the last call, if no receiver has a packet left
 * to read of the sends that used them: then it `may_free`. */
void cursors_trim(struct cursor_pool *pool, struct slab_pool *slabs, struct trim_report *report,
                  bool may_free);

/* The match or the cancellation. False if the other came first. */
bool cursor_settle(struct cursor *cursor, uint64_t ticket);
bool cursor_is_settled(const struct cursor *cursor, uint64_t ticket);

/* For the receiver, before its CTS: these bytes came with the RTS. */
void cursor_skip(struct cursor *cursor, uint64_t ticket, int64_t carried);

/* Up to `most` of the `total` bytes that nobody has spoken for; none if all are. */
struct payload_range cursor_take(struct cursor *cursor, uint64_t ticket, int64_t total,
                                 int64_t most);

#endif
