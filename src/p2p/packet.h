/* What travels in a ring's slots.
 *
 * An *eager* message is one packet, and its send is complete at once. Any other is a *rendezvous*:
 *
 *     sender                       receiver
 *       | -- OFFER (+ first bytes) --> |   matched like an eager message
 *       | <-------- ACCEPT ----------- |   says how much is wanted, and where
 *       | --------- DATA ------------> |   a piece of the stream, through a cell
 *       | <------- COPIED -----------> |   one side has copied a piece straight across
 *       | <-------- RESEND ----------- |   the receiver tried to, and failed
 */
#ifndef HEARTH_P2P_PACKET_H
#define HEARTH_P2P_PACKET_H

#include "queues/match.h"
#include "queues/ring.h"
#include "shm/segment.h"

enum packet_kind {
    PACKET_EAGER,
    PACKET_OFFER,
    PACKET_ACCEPT,
    PACKET_DATA,
    PACKET_COPIED,
    PACKET_RESEND,
};

enum { INLINE_BYTES = 40 };

/* How the other end can reach a buffer. Both are 0 if its bytes are not adjacent. */
struct reach {
    uint64_t address;
    shared_address shared; /* in its owner's job, or 0 if it is private */
};

struct offer {
    int64_t bytes;
    shared_address claim; /* a struct claim in the sender's job */
    uint64_t ticket;
};

struct acceptance {
    struct reach buffer;
    uint32_t request;
    bool pulls; /* the receiver will copy by itself */
};

struct packet {
    _Alignas(CACHE_LINE) _Atomic uint32_t ring_mark;
    uint8_t kind;
    bool is_gift;     /* if it has a cell */
    uint16_t carried; /* payload bytes: in `data` if they fit and it is eager, else in `cell` */
    union {
        struct match_key envelope; /* EAGER and OFFER */
        struct {
            uint32_t request; /* the index of the request at the packet's destination */
            int64_t offset;
        };
    };
    union {
        char data[INLINE_BYTES];
        struct {
            union {
                shared_address cell;
                int64_t bytes; /* ACCEPT, COPIED and RESEND */
            };
            union {
                shared_address next_cell; /* EAGER in a lent cell: probably the next to be lent */
                struct offer offer;
                struct acceptance acceptance;
            };
        };
    };
};

static_assert(sizeof(struct packet) == sizeof(struct ring_slot), "a packet fills one slot");

static inline void packet_seal_eager(struct packet *packet, struct match_key envelope, size_t bytes)
{
    packet->kind = PACKET_EAGER;
    packet->carried = (uint16_t)bytes;
    packet->envelope = envelope;
}

/* For EAGER and OFFER. */
static inline bool packet_has_cell(const struct packet *packet)
{
    return packet->carried > (packet->kind == PACKET_OFFER ? 0 : INLINE_BYTES);
}

/* What a message costs its sender's budget: about what the receiver needs to keep it. */
static inline uint64_t packet_charge(uint64_t carried)
{
    return carried + 256;
}

#endif
