/* How a receiver finds its messages. It polls the rings in its *poll set*, and its *doorbell*. The
 * sender on any other ring pushes the channel on the doorbell, which also introduces new ones:
 *
 *     QUIET --sender has published--> RUNG --receiver answers--> POLLED --review--> QUIET
 *                                                 (or QUIET again, if the set is full)
 *
 * The set grows with use, so the neighbours of a stencil ring no doorbell. Every so many polls a
 * *review* drops the rings that have fallen idle, so an idle poll does not grow with the job.
 *
 * For a ring that is not polled both sides fence, so either the receiver sees the message or the
 * sender sees QUIET and rings again. A sender that sees POLLED does not fence, and may miss a
 * review at that very moment. The receiver therefore keeps a ring in the set until the next review.
 * It also *sweeps* the others: one now and then, and at each nap. Before the first nap after a ring
 * has left the set, it sweeps all that it ever polled. */
#ifndef HEARTH_SHM_POLL_SET_H
#define HEARTH_SHM_POLL_SET_H

#include "base/counter.h"
#include "shm/channel.h"

/* As many as a 27-point stencil needs may stay however long the receiver waits. */
enum { POLL_SET_STEADY = 32, POLL_SET_MOST = 256 };

/* Used under its lane's lock, except by poll_set_has_news. */
struct poll_set {
    struct doorbell *doorbell;
    atomic_int count;
    int most;
    int polls_until_review;
    unsigned turned_away; /* doorbells since the last review, for which the set was too full */
    bool owes_full_sweep;
    struct inbox *next_swept;
    struct counter doorbells; /* that have been answered */
    _Atomic(struct inbox *) inboxes[POLL_SET_MOST];
};

/* After publishing: true if the receiver polls the ring. Otherwise, ring its doorbell. */
static inline bool outbox_is_polled(const struct outbox *outbox)
{
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&outbox->channel->state, memory_order_relaxed) == CHANNEL_POLLED;
}

void outbox_ring_doorbell(struct outbox *outbox);

/* The set's owner supplies the inboxes' memory and reads their messages. */
struct poll_handler {
    /* Opens the inbox of a new channel. */
    struct inbox *(*open)(struct poll_set *set, struct peer *sender, shared_address channel);
    /* Consumes messages. The set comes back for any that it leaves. */
    void (*drain)(struct poll_set *set, struct inbox *inbox);
};

void poll_set_open(struct poll_set *set, int lane, int most);
void poll_set_answer_doorbell(struct poll_set *set, const struct poll_handler *handler);
void poll_set_review(struct poll_set *set);

/* Drains the next inbox in turn, or all that may have been missed. True if there was a message. */
bool poll_set_sweep(struct poll_set *set, const struct poll_handler *handler, bool before_sleep);

static inline void poll_set_count_polls(struct poll_set *set, int polls)
{
    if (unlikely((set->polls_until_review -= polls) < 0))
        poll_set_review(set);
}

static inline bool poll_set_doorbell_rang(const struct poll_set *set)
{
    return atomic_load_explicit(&set->doorbell->first, memory_order_relaxed) != 0;
}

/* The acquires pair with the releases in set_inbox and set_count. */
static inline int poll_set_count(const struct poll_set *set)
{
    return atomic_load_explicit(&set->count, memory_order_acquire);
}

static inline struct inbox *poll_set_inbox(const struct poll_set *set, int i)
{
    return atomic_load_explicit(&set->inboxes[i], memory_order_acquire);
}

/* A hint that needs no lock: a ring may move on meanwhile, but its old block stays mapped. */
static inline bool poll_set_has_news(const struct poll_set *set)
{
    for (int i = poll_set_count(set); i-- > 0;)
        if (ring_peek(&poll_set_inbox(set, i)->ring))
            return true;
    return poll_set_doorbell_rang(set);
}

static inline void poll_set_poll(struct poll_set *set, const struct poll_handler *handler)
{
    for (int i = poll_set_count(set); i-- > 0;) {
        struct inbox *inbox = poll_set_inbox(set, i);
        if (ring_peek(&inbox->ring))
            handler->drain(set, inbox);
    }
    if (unlikely(poll_set_doorbell_rang(set)))
        poll_set_answer_doorbell(set, handler);
}

#endif
