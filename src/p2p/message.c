#include "p2p/message.h"

#include "base/events.h"
#include "base/memory.h"
#include "p2p/engine.h"

#include <stdlib.h>

/* Messages with up to this much data are all of one size, and are recycled. */
enum { SMALL_DATA = 64, MOST_SPARES = 8192 };

static struct message *create_message(struct lane *lane, int64_t carried)
{
    struct message *message = lane->spare_messages;
    if (carried > SMALL_DATA || !message)
        return memory_new(sizeof *message + max64(carried, SMALL_DATA));
    lane->spare_messages = message->next_spare;
    lane->spare_message_count--;
    return message;
}

void message_free(struct lane *lane, struct message *message)
{
    if (message->carried > SMALL_DATA || lane->spare_message_count == MOST_SPARES) {
        free(message);
        return;
    }
    message->next_spare = lane->spare_messages;
    lane->spare_messages = message;
    lane->spare_message_count++;
}

void message_keep(struct lane *lane, const struct arrival *arrival)
{
    struct message *message = create_message(lane, arrival->carried);
    message->link = arrival->link;
    message->carried = (uint16_t)arrival->carried;
    message->is_offer = arrival->offer != NULL;
    if (arrival->offer)
        message->offer = *arrival->offer;
    copy_bytes(message->data, arrival->data, arrival->carried);
    match_keep(&lane->unexpected, &message->unexpected, arrival->envelope);
    event_raise(EVENT_UNEXPECTED_MESSAGE, arrival->envelope.source, arrival->envelope.tag,
                arrival_bytes(arrival));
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
        bool available = is_available(message, take);
        if (take || !available)
            match_remove(&lane->unexpected, &found->entry);
        if (available)
            return message;
        struct arrival cancelled = arrival_in_message(message);
        arrival_refund(&cancelled);
        message_free(lane, message);
    }
    return NULL;
}
