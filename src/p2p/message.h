/* Messages at their receiver. */
#ifndef HEARTH_P2P_MESSAGE_H
#define HEARTH_P2P_MESSAGE_H

#include "base/events.h"
#include "p2p/link.h"

#include <stdlib.h>

/* Kept messages with up to this much data are all of one size, and are recycled. */
enum { MESSAGE_SMALL_DATA = 64, MESSAGE_MOST_SPARES = 8192 };

/* A message, wherever it lies: still in its ring, or kept until its receive comes. */
struct arrival {
    struct match_key envelope;
    struct link *link;
    const char *data;
    int64_t carried;
    const struct offer *offer; /* NULL if it is eager */
    bool is_kept;
};

/* One that is kept. A matched probe makes it an object of the program's. */
struct message {
    struct object object;
    struct offer offer;
    uint32_t owner;
    /* A small eager message touches nothing before this one's last node. */
    struct unexpected_entry unexpected;
    union {
        struct link *link;
        struct message *next_spare;
    };
    uint16_t carried;
    bool is_offer;
    _Alignas(uint64_t) char data[];
};

static inline int64_t arrival_bytes(const struct arrival *arrival)
{
    return arrival->offer ? arrival->offer->bytes : arrival->carried;
}

static inline struct arrival arrival_in_packet(struct link *link, const struct packet *packet)
{
    return (struct arrival){packet->envelope,
                            link,
                            packet_has_cell(packet) ? link_cell(link, packet) : packet->data,
                            packet->carried,
                            packet->kind == PACKET_OFFER ? &packet->offer : NULL,
                            false};
}

static inline struct arrival arrival_in_message(const struct message *message)
{
    return (struct arrival){message->unexpected.entry.key,
                            message->link,
                            message->data,
                            message->carried,
                            message->is_offer ? &message->offer : NULL,
                            true};
}

/* Gives the sender back what the message took from its budget. */
static inline void arrival_refund(const struct arrival *arrival)
{
    if (!arrival->offer || arrival->carried)
        inbox_refund(&arrival->link->inbox, packet_charge(arrival->carried));
}

/* All under the lane's lock. */

static inline struct message *message_take_spare(struct lane *lane)
{
    struct message *message = lane->spare_messages;
    lane->spare_messages = message->next_spare;
    lane->spare_message_count--;
    return message;
}

static inline void message_free(struct lane *lane, struct message *message)
{
    if (message->carried > MESSAGE_SMALL_DATA || lane->spare_message_count == MESSAGE_MOST_SPARES) {
        free(message);
        return;
    }
    message->next_spare = lane->spare_messages;
    lane->spare_messages = message;
    lane->spare_message_count++;
}

/* The message already has the arrival's data and offer. */
static inline void message_enqueue(struct lane *lane, struct message *message,
                                   const struct arrival *arrival)
{
    message->link = arrival->link;
    message->carried = (uint16_t)arrival->carried;
    message->is_offer = arrival->offer != NULL;
    match_keep(&lane->unexpected, &message->unexpected, arrival->envelope);
    event_raise(EVENT_UNEXPECTED_MESSAGE, arrival->envelope.source, arrival->envelope.tag,
                arrival_bytes(arrival));
}

void message_keep_any(struct lane *lane, struct link *link, const struct packet *packet);

/* Copies the packet's message into the unexpected queue, and is done with the packet. */
ALWAYS_INLINE void message_keep(struct lane *lane, struct link *link, const struct packet *packet)
{
    if (packet->kind != PACKET_EAGER || packet_has_cell(packet) || !lane->spare_messages) {
        message_keep_any(lane, link, packet);
        return;
    }
    struct message *message = message_take_spare(lane);
    memcpy(message->data, packet->data, INLINE_BYTES);
    message_enqueue(lane, message,
                    &(struct arrival){packet->envelope, link, .carried = packet->carried});
    inbox_consume(&link->inbox, packet);
}

/* The oldest kept message that fits, or NULL. With `take`, it leaves the queue and its sender can
 * no longer cancel it. */
struct message *message_find(struct lane *lane, struct match_key pattern, bool take);

#endif
