#include "p2p/budget.h"

/* A rank of another job also shares with the ranks of its own. */
static int64_t share_at(const struct peer *receiver)
{
    int guests = receiver->job == own_job ? 0 : own_job->header->size;
    return settings.eager_budget / max64(1, receiver->job->header->size - 1 + guests);
}

bool budget_charge(struct link *link, uint64_t carried)
{
    if (likely(budget_charge_quickly(link, carried)))
        return true;
    link->charge_limit =
        share_at(link->peer) +
        atomic_load_explicit(&link->outbox.channel->refunded, memory_order_relaxed);
    return budget_charge_quickly(link, carried);
}

bool budget_borrow(struct link *link, uint64_t carried)
{
    _Atomic int64_t *lent = &link->peer->record->budget_lent;
    int64_t cost = (int64_t)budget_cost(carried),
            most = settings.eager_budget - share_at(link->peer);
    for (int64_t seen = atomic_load_explicit(lent, memory_order_relaxed); seen + cost <= most;)
        if (atomic_compare_exchange_weak_explicit(lent, &seen, seen + cost, memory_order_relaxed,
                                                  memory_order_relaxed))
            return true;
    return false;
}

void budget_overdraw(struct link *link, uint64_t carried)
{
    atomic_fetch_add_explicit(&link->peer->record->budget_lent, budget_cost(carried),
                              memory_order_relaxed);
}

void budget_refund_kind(struct link *link, enum packet_kind kind, uint64_t carried)
{
    if (kind == PACKET_EAGER_BORROWED)
        atomic_fetch_sub_explicit(&own_peer->record->budget_lent, budget_cost(carried),
                                  memory_order_relaxed);
    else if (kind == PACKET_EAGER || carried)
        budget_refund(link, carried);
}
