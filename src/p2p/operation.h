/* The state of one send or receive, inside its request. Changes under its lane's lock. */
#ifndef HEARTH_P2P_OPERATION_H
#define HEARTH_P2P_OPERATION_H

#include "p2p/payload.h"
#include "queues/match.h"
#include "shm/segment.h"

enum operation_stage {
    OPERATION_POSTED,  /* a receive that waits for a message */
    OPERATION_OFFERED, /* a send that waits for a receive */
    OPERATION_MATCHED,
};

/* How one end of a rendezvous moves bytes. */
enum transfer_way { WAY_NONE, WAY_PIPELINE, WAY_DIRECT, WAY_SYSCALL };

/* One end of a rendezvous: see transfer.h. */
struct transfer {
    struct list active; /* in the lane's list, or linked to itself */
    struct link *link;
    struct claim *claim;
    struct claim_handle *own_claim; /* NULL at the receiver */
    uint64_t ticket;
    int64_t bytes, bytes_done;
    uint32_t remote_request;
    uint16_t piece_bytes; /* of the sender's pipeline */
    uint8_t way;          /* enum transfer_way */
    bool may_take_over;   /* if the other end stalls: see way.c */
    bool is_piped_receive;
    int64_t stalled_since;
    shared_address early_piece; /* its cell, or 0; has no meaning after the acceptance */
    uint64_t remote_address;    /* in the other process */
    char *remote_mapping;       /* the same bytes in this one, if they are shared */
};

struct operation {
    struct payload payload;
    uint8_t lane, stage;
    bool is_send;
    int rank, tag;         /* as the program gave them, for reports */
    int64_t message_bytes; /* of the message that a receive matched */
    union {
        struct posted_entry posted;
        struct transfer transfer;
    };
};

#endif
