/* Messages at their receiver. */
#ifndef HEARTH_P2P_MESSAGE_H
#define HEARTH_P2P_MESSAGE_H

#include "p2p/lane.h"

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
    struct link *link;
    struct message *next_spare;
    struct offer offer;
    uint32_t owner;
    uint16_t carried;
    bool is_offer;
    struct unexpected_entry unexpected;
    char data[];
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

/* Copies the packet's message into the unexpected queue, and is done with the packet. */
void message_keep(struct lane *lane, struct link *link, const struct packet *packet);

/* The oldest kept message that fits, or NULL. With `take`, it leaves the queue and its sender can
 * no longer cancel it. */
struct message *message_find(struct lane *lane, struct match_key pattern, bool take);

void message_free(struct lane *lane, struct message *message);

#endif
