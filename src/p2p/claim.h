/* A *claim* is how the two ends of a rendezvous agree who does what: one counter in shared memory
 * that only ever grows.
 *
 *     ticket            offered. The receiver's step from here is the match, and the sender's a
 *                       cancellation, so exactly one of them succeeds.
 *     ticket + 1 + n    matched, and the first n bytes are spoken for.
 *
 * The next use of the claim starts above all that, so a latecomer finds nothing to take. The
 * counter only divides the work; the bytes themselves are ordered by the packets. */
#ifndef HEARTH_P2P_CLAIM_H
#define HEARTH_P2P_CLAIM_H

#include "p2p/packet.h"

struct claim {
    _Alignas(CACHE_LINE) _Atomic uint64_t counter;
    /* Written by the sender before its offer. */
    struct reach buffer;
    uint32_t request;
    shared_address label; /* see inspector.h */
};

/* The sender's private note of a claim. Claims are recycled, and never put to another use. */
struct claim_handle {
    shared_address address;
    uint64_t next_ticket;
    struct claim_handle *next_spare;
};

struct range {
    int64_t offset, bytes;
};

/* Takes a spare claim or makes one, and fills in the offer for a message of `bytes`. */
struct claim_handle *claim_open(struct claim_handle **spares, int64_t bytes, struct offer *offer);
void claim_close(struct claim_handle **spares, struct claim_handle *handle);

/* The match or the cancellation. False if the other came first. */
bool claim_settle(struct claim *claim, uint64_t ticket);
bool claim_is_settled(const struct claim *claim, uint64_t ticket);

/* For the receiver, before it accepts: these bytes came with the offer. */
void claim_skip(struct claim *claim, uint64_t ticket, int64_t carried);

/* Up to `most` of the `total` bytes that nobody has spoken for; none if all are. */
struct range claim_range(struct claim *claim, uint64_t ticket, int64_t total, int64_t most);
/* This very range, or nothing. */
bool claim_exactly(struct claim *claim, uint64_t ticket, struct range range);

#endif
