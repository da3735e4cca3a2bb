/* The eager budget bounds the memory that senders can make a receiver hold. A message is *charged*
 * when it is sent and *refunded* when it is received; past the budget, sends wait for their
 * receives.
 *
 * Each sender has a *share*, which it counts by itself and no flood by another can take from it.
 * Beyond that it *borrows* from a count that the receiver's senders have in common. So one sender
 * can use the whole budget in a job of any size, and all together hold less than twice as much. */
#ifndef HEARTH_P2P_BUDGET_H
#define HEARTH_P2P_BUDGET_H

#include "p2p/link.h"

/* About what the receiver needs to keep the message. */
static inline uint64_t budget_cost(uint64_t carried)
{
    return carried + 256;
}

/* Goes by the refunds that the sender has seen. Fails on a link that has not sent yet. */
static inline bool budget_charge_quickly(struct link *link, uint64_t carried)
{
    if (unlikely(link->charged + budget_cost(carried) > link->charge_limit))
        return false;
    link->charged += budget_cost(carried);
    return true;
}

/* These two need an open outbox. They return false, and charge nothing, if there is no room. */
bool budget_charge(struct link *link, uint64_t carried);
bool budget_borrow(struct link *link, uint64_t carried);
/* Borrows whether or not there is room. */
void budget_overdraw(struct link *link, uint64_t carried);

static inline void budget_refund(struct link *link, uint64_t carried)
{
    atomic_store_explicit(&link->inbox.channel->refunded, link->refunded += budget_cost(carried),
                          memory_order_relaxed);
}

/* For a message of any kind. An RTS is charged only if it carries bytes. */
void budget_refund_kind(struct link *link, enum packet_kind kind, uint64_t carried);

#endif
