/* The state of one send or receive, inside its request. Changes under its lane's lock. */
#ifndef HEARTH_P2P_OPERATION_H
#define HEARTH_P2P_OPERATION_H

#include "p2p/payload.h"
#include "p2p/plan.h"
#include "queues/match.h"

enum operation_stage {
    OPERATION_POSTED,     /* a receive that waits for a message */
    OPERATION_AWAITS_CTS, /* a send that waits for a receive */
    OPERATION_MATCHED,
};

/* One end of a rendezvous: see rendezvous.h. */
struct transfer {
    struct list active; /* in the lane's list, or linked to itself */
    struct link *link;
    struct cursor *cursor;
    struct cursor_handle *own_cursor; /* NULL at the receiver */
    shared_address staging;           /* the sender's copy of the payload, or 0 */
    uint64_t ticket;
    int64_t bytes, bytes_done;
    uint32_t remote_request;
    struct copy_plan plan;
    uint8_t protocol;   /* by which this end moves bytes */
    bool may_take_over; /* if the other end stalls: see transfer.c */
    bool is_piped_receive;
    int64_t stalled_since;
    uint64_t remote_address; /* in the other process */
    char *remote_mapping;    /* the same bytes in this one, if they are shared */
};

struct operation {
    struct payload payload;
    uint8_t lane, stage;
    bool is_send;
    bool is_over_budget; /* a send that would otherwise have been eager */
    uint8_t mode;        /* of a rendezvous send */
    int rank, tag;       /* as the program gave them, for reports */
    union {
        struct posted_entry posted;
        struct transfer transfer;
    };
    int64_t message_bytes; /* of the message that a receive matched */
};

#endif
