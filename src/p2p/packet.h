/* What travels in a ring's slots.
 *
 * An *eager* message is one packet, and its send is complete at once. Any other is a *rendezvous*:
 *
 *     sender                       receiver
 *       | --- RTS (+ first bytes) ---> |   request to send: matched like an eager message
 *       | <---------- CTS ------------ |   clear to send: how much is wanted, and where
 *       | --------- FRAGMENT --------> |   a range of the message, through a cell
 *       | <-------- COPIED ----------> |   one end has copied a range straight across
 *       | <-------- RESEND ----------- |   the receiver tried to, and failed
 */
#ifndef HEARTH_P2P_PACKET_H
#define HEARTH_P2P_PACKET_H

#include "p2p/plan.h"
#include "queues/match.h"
#include "queues/ring.h"

enum packet_kind {
    PACKET_EAGER,
    PACKET_EAGER_BORROWED, /* beyond its sender's share of the budget: see budget.h */
    PACKET_RTS,
    PACKET_CTS,
    PACKET_FRAGMENT,
    PACKET_COPIED,
    PACKET_RESEND,
    PACKET_JUMP = RING_JUMP,
};

/* How the other end can reach a buffer. Both are 0 if it is not contiguous. */
struct reach {
    uint64_t address;
    shared_address shared; /* in its owner's job, or 0 if it is private */
};

struct rts {
    int64_t bytes;
    shared_address cursor; /* a struct cursor in the sender's job */
    uint64_t ticket;
    uint32_t request; /* if the RTS is *short*: see rendezvous.h. Otherwise 0. */
};

enum { RTS_INLINE_BYTES = sizeof(shared_address) };

struct cts {
    struct reach buffer;
    uint32_t request;
    bool receiver_copies; /* which spares the sender the pipeline */
};

struct packet {
    _Alignas(CACHE_LINE) _Atomic uint32_t ring_mark;
    uint8_t kind;
    struct cell_note {
        uint8_t is_returned : 1; /* and not lent: see returned.h */
        uint8_t kernel : 7;      /* that empties it */
    } cell_note;
    uint16_t carried; /* payload bytes: in `data`, or see packet_has_cell */
    union {
        struct match_key envelope; /* up to PACKET_RTS */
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
                int64_t bytes; /* CTS, COPIED and RESEND */
            };
            union {
                shared_address next_cell; /* eager, in a lent cell: probably the next to be lent */
                struct rts rts;
                struct cts cts;
            };
        };
    };
};

static_assert(sizeof(struct packet) == sizeof(struct ring_slot), "a packet fills one slot");
static_assert(offsetof(struct packet, kind) == offsetof(struct ring_slot, kind),
              "a jump is told by its kind");

static inline void packet_seal(struct packet *packet, enum packet_kind kind,
                               struct match_key envelope, size_t carried)
{
    packet->kind = kind;
    packet->carried = (uint16_t)carried;
    packet->envelope = envelope;
}

/* Whether it begins a message, and so has an envelope. */
static inline bool packet_is_message(const struct packet *packet)
{
    return packet->kind <= PACKET_RTS;
}

/* For a message. */
static inline bool packet_has_cell(const struct packet *packet)
{
    return packet->carried > (packet->kind == PACKET_RTS ? RTS_INLINE_BYTES : INLINE_BYTES);
}

#endif
