/* A *channel* is the ring from one process to another on one lane. The sender makes it on first
 * use, in the receiver's job. Its two ends are an *outbox* and an *inbox*.
 *
 * The ring starts in the channel's few *home* slots, which is all that a quiet pair costs. A busy
 * ring jumps to a block from the heap, and a full one to a larger block. The sender allocates each,
 * and the receiver frees it. A ring that has been idle goes home again (see trim.h).
 *
 * poll_set.h says how a receiver learns of a channel, and of news in it. */
#ifndef HEARTH_SHM_CHANNEL_H
#define HEARTH_SHM_CHANNEL_H

#include "queues/ring.h"
#include "shm/job.h"

enum { CHANNEL_HOME_SLOTS = 4 };

enum channel_state { CHANNEL_QUIET, CHANNEL_RUNG, CHANNEL_POLLED };

struct channel {
    /* Read with every send; seldom written while the ring is polled. */
    _Alignas(CACHE_LINE) _Atomic uint32_t state;
    bool wants_reply_slot;    /* sender, once */
    peer_name sender;         /* sender, once */
    shared_address next_rung; /* whoever made the state RUNG */
    struct inbox *inbox;      /* receiver; means nothing to the sender */

    /* Written by the receiver with every message; seldom read. */
    _Alignas(CACHE_LINE) _Atomic uint64_t credit;
    _Atomic uint64_t refunded; /* see p2p/budget.h */

    /* Written by whichever holds it. Of two opposite channels, the lower rank's is used. */
    struct ring_slot reply;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE]; /* processors fetch lines in pairs */

    struct ring_slot home[CHANNEL_HOME_SLOTS]; /* sender */
};

static_assert(sizeof(struct channel) == 8 * CACHE_LINE, "a line for each kind of writer, and home");

struct outbox {
    struct ring_writer ring;
    struct channel *channel; /* NULL until it is open */
    struct peer *receiver;
    shared_address address;
    int16_t node;
    uint8_t lane;
    bool has_own_core;
};

struct inbox {
    struct ring_reader ring;
    struct channel *channel; /* NULL until it is open */
    shared_address address;
    shared_address block; /* that the ring is in; 0 at home */
    /* For the poll set. */
    struct inbox *next; /* in a circle of all its inboxes */
    uint32_t consumed_at_review;
    uint16_t messages_missed; /* that others have carried since this one's last */
    bool is_polled, was_ever_polled;
};

/* Saving line transfers pays only for a sender that `has_own_core`. Only then does a ring leave
 * home before it is full, and share a reply slot with the opposite one. */
void outbox_open(struct outbox *outbox, struct peer *receiver, int lane, bool has_own_core);
void inbox_open(struct inbox *inbox, shared_address address);

/* Call when either has just been opened. They lead to and from one peer, on one lane. */
void channels_pair_up(struct outbox *outbox, struct inbox *inbox);

void outbox_pass_stop(struct outbox *outbox);

static inline void outbox_publish(struct outbox *outbox)
{
    bool is_at_stop = ring_is_at_stop(&outbox->ring);
    ring_publish(&outbox->ring);
    if (unlikely(is_at_stop))
        outbox_pass_stop(outbox);
}

/* `jump` is the inbox's oldest message. */
void inbox_follow_jump(struct inbox *inbox, const struct ring_slot *jump);

/* The bytes of the ring's block from the heap, if it has one. */
int64_t outbox_block_bytes(const struct outbox *outbox);
int64_t inbox_block_bytes(const struct inbox *inbox);

/* Jumps home if the ring is elsewhere and empty, and then returns true. */
bool outbox_go_home(struct outbox *outbox);

#endif
