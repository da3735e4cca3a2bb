/* A *channel* is the ring from one process to another on one lane. The sender makes it on first
 * use, in the receiver's job. Its two ends are an *outbox* and an *inbox*.
 *
 * A receiver cannot poll every ring, so its *mailroom* polls a few *hot* ones and its doorbell.
 * The sender of any other ring pushes the channel on the doorbell, which also introduces new ones:
 *
 *     QUIET --sender has published--> RUNG --receiver answers--> QUIET or HOT --evicted--> QUIET
 *
 * For a ring that is not hot both sides fence, so either the receiver sees the message or the
 * sender sees QUIET and rings again. A sender that sees HOT does not fence, and so may miss an
 * eviction at that very moment. The mailroom therefore also *sweeps* its quiet rings: one now and
 * then, starting with the one just evicted, and all of them before its rank naps. */
#ifndef HEARTH_SHM_CHANNEL_H
#define HEARTH_SHM_CHANNEL_H

#include "queues/ring.h"
#include "shm/job.h"

enum channel_state { CHANNEL_QUIET, CHANNEL_RUNG, CHANNEL_HOT };

struct channel {
    /* Read with every send; seldom written while the ring is hot. */
    _Alignas(CACHE_LINE) _Atomic uint32_t state;
    uint32_t block_slots;       /* sender, once */
    peer_name sender;           /* sender, once */
    shared_address first_block; /* sender, once */
    shared_address next_rung;   /* whoever made the state RUNG */
    struct inbox *inbox;        /* receiver; means nothing to the sender */
    bool wants_shuttle;         /* sender, once */

    /* Written by the receiver with every message; seldom read. */
    _Alignas(CACHE_LINE) _Atomic uint64_t credit;
    _Atomic uint64_t refunded; /* see outbox_charge */

    /* Written by whichever holds it. Of two opposite channels, the lower rank's is used. */
    struct ring_slot shuttle;
    _Alignas(CACHE_LINE) char unused[CACHE_LINE]; /* processors fetch lines in pairs */
};

static_assert(sizeof(struct channel) == 4 * CACHE_LINE, "a line for each kind of writer");

struct channel_memory {
    struct ring_memory ring;
    struct job *job;
    int node;
};

struct outbox {
    struct ring_writer ring;
    struct channel *channel;
    struct peer *receiver;
    uint64_t charged, charge_limit, budget;
    shared_address address;
    int lane;
    struct channel_memory memory;
};

struct inbox {
    struct ring_reader ring;
    struct channel *channel;
    struct peer *sender;
    uint64_t refunded;
    uint64_t consumed_at_review; /* while hot: to tell whether it has gone idle */
    unsigned rings;              /* of the doorbell */
    shared_address address;
    struct inbox *next; /* in a circle of all the mailroom's inboxes */
    struct channel_memory memory;
};

enum { MAILROOM_HOT = 8 };

/* Used under its lane's lock, except by mailroom_has_news. */
struct mailroom {
    struct doorbell *doorbell;
    atomic_int hot_count;
    _Atomic(struct inbox *) hot[MAILROOM_HOT];
    int next_reviewed;
    struct inbox *next_swept;
};

void outbox_open(struct outbox *outbox, struct peer *receiver, int lane, uint64_t budget,
                 bool is_prompt);

/* Call when either has just been opened. They lead to and from one peer, on one lane. */
void channels_pair_up(struct outbox *outbox, struct inbox *inbox);

/* After publishing: true if the receiver polls the ring. Otherwise, ring its doorbell. */
static inline bool outbox_is_polled(const struct outbox *outbox)
{
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&outbox->channel->state, memory_order_relaxed) == CHANNEL_HOT;
}

void outbox_ring_doorbell(struct outbox *outbox);

/* Bounds the memory that a sender can make its receiver hold: returns false, and charges nothing,
 * if the charges that have not been refunded would exceed the budget. */
static inline bool outbox_charge(struct outbox *outbox, uint64_t amount)
{
    if (unlikely(outbox->charged + amount > outbox->charge_limit)) {
        outbox->charge_limit =
            outbox->budget + atomic_load_explicit(&outbox->channel->refunded, memory_order_relaxed);
        if (outbox->charged + amount > outbox->charge_limit)
            return false;
    }
    outbox->charged += amount;
    return true;
}

static inline void inbox_refund(struct inbox *inbox, uint64_t amount)
{
    atomic_store_explicit(&inbox->channel->refunded, inbox->refunded += amount,
                          memory_order_relaxed);
}

/* The mailroom's owner supplies the inboxes' memory and reads their messages. */
struct mail_handler {
    struct inbox *(*inbox_for)(struct mailroom *mailroom, struct peer *sender);
    /* The one that leads back to the inbox's sender. It need not be open. */
    struct outbox *(*outbox_beside)(struct inbox *inbox);
    /* Consumes messages. The mailroom comes back for any that it leaves. */
    void (*drain)(struct mailroom *mailroom, struct inbox *inbox);
};

void mailroom_open(struct mailroom *mailroom, int lane);
void mailroom_answer_doorbell(struct mailroom *mailroom, const struct mail_handler *handler);

/* Drains the next inbox in turn, or all. Returns true if there was a message. */
bool mailroom_sweep(struct mailroom *mailroom, const struct mail_handler *handler, bool all);

static inline bool mailroom_doorbell_rang(const struct mailroom *mailroom)
{
    return atomic_load_explicit(&mailroom->doorbell->first, memory_order_relaxed) != 0;
}

/* The acquires pair with the releases in make_hot. */
static inline int mailroom_hot_count(const struct mailroom *mailroom)
{
    return atomic_load_explicit(&mailroom->hot_count, memory_order_acquire);
}

static inline struct inbox *mailroom_hot_inbox(const struct mailroom *mailroom, int i)
{
    return atomic_load_explicit(&mailroom->hot[i], memory_order_acquire);
}

/* A hint that needs no lock: a ring may move on meanwhile, but its old block stays mapped. The cost
 * does not grow with the job. */
static inline bool mailroom_has_news(const struct mailroom *mailroom)
{
    for (int i = mailroom_hot_count(mailroom); i-- > 0;)
        if (ring_peek(&mailroom_hot_inbox(mailroom, i)->ring))
            return true;
    return mailroom_doorbell_rang(mailroom);
}

static inline void mailroom_poll(struct mailroom *mailroom, const struct mail_handler *handler)
{
    for (int i = mailroom_hot_count(mailroom); i-- > 0;) {
        struct inbox *inbox = mailroom_hot_inbox(mailroom, i);
        if (ring_peek(&inbox->ring))
            handler->drain(mailroom, inbox);
    }
    if (unlikely(mailroom_doorbell_rang(mailroom)))
        mailroom_answer_doorbell(mailroom, handler);
}

#endif
