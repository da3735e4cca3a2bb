#include "p2p/message.h"

#include "base/memory.h"
#include "p2p/engine.h"

enum { FEW_OFFERS = 2 };

static struct message *create_message(struct lane *lane, int64_t carried)
{
    if (carried <= MESSAGE_SMALL_DATA && lane->spare_messages)
        return message_take_spare(lane);
    return memory_new(sizeof(struct message) + max64(carried, MESSAGE_SMALL_DATA));
}

static void drop_withdrawn(struct lane *lane, struct message *message)
{
    struct arrival arrival = arrival_in_message(message);
    match_remove(&lane->unexpected, &message->unexpected.entry);
    arrival_refund(&arrival);
    message_free(lane, message);
}

/* A cancelled send that no receive ever looks for would otherwise stay for good. */
static COLD void purge_withdrawn(struct lane *lane)
{
    struct list *order = &lane->unexpected.order;
    for (struct list *at = order->next, *next; at != order; at = next) {
        struct message *message = CONTAINER_OF(at, struct message, unexpected.entry.order);
        next = at->next;
        if (message->is_offer && transfer_is_withdrawn(message->link, &message->offer))
            drop_withdrawn(lane, message);
    }
    lane->offers_before_purge = counter_read(&lane->unexpected.depth) + FEW_OFFERS;
}

static NOINLINE void keep_offer(struct lane *lane, struct message *message,
                                const struct offer *offer)
{
    if (lane->offers_before_purge-- == 0)
        purge_withdrawn(lane);
    message->offer = *offer;
}

void message_keep_any(struct lane *lane, struct link *link, const struct packet *packet)
{
    struct arrival arrival = arrival_in_packet(link, packet);
    struct message *message = create_message(lane, arrival.carried);
    if (unlikely(arrival.offer))
        keep_offer(lane, message, arrival.offer);
    copy_any(message->data, arrival.data, arrival.carried);
    message_enqueue(lane, message, &arrival);
    link_consume_message(lane, link, packet);
}

static bool is_available(struct message *message, bool take)
{
    if (!message->is_offer)
        return true;
    return take ? transfer_secure(message->link, &message->offer)
                : !transfer_is_withdrawn(message->link, &message->offer);
}

struct message *message_find(struct lane *lane, struct match_key pattern, bool take)
{
    for (struct unexpected_entry *found;
         (found = match_find_unexpected(&lane->unexpected, pattern));) {
        struct message *message = CONTAINER_OF(found, struct message, unexpected);
        if (!is_available(message, take)) {
            drop_withdrawn(lane, message);
            continue;
        }
        if (take)
            match_remove(&lane->unexpected, &found->entry);
        return message;
    }
    return NULL;
}
