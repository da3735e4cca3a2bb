/* Messages that have come before their receive. They are copied out of their ring, to slabs:
 * the kernel takes private pages back several times as fast as those that many ranks have mapped.
 *
 * One that a probe is looking for will probably be received next. So it joins the queue *uncopied*:
 * its packet stays the oldest in the ring, and the receive reads the cell. If the ring is drained
 * first, that makes the copy after all. */
#ifndef HEARTH_P2P_UNEXPECTED_H
#define HEARTH_P2P_UNEXPECTED_H

#include "observe/hooks.h"
#include "p2p/budget.h"
#include "p2p/cell_copy.h"

/* Messages with up to this much data are all of one size, and the lane keeps spares of them. */
enum { MESSAGE_SMALL_DATA = 64, MESSAGE_MOST_SPARES = 8192 };

struct unexpected_message {
    struct rts rts;
    /* A small eager message touches nothing before this one's last node. */
    struct unexpected_entry unexpected;
    union {
        struct link *link;
        struct unexpected_message *next_spare;
    };
    uint16_t carried;
    uint8_t kind; /* of its packet */
    _Alignas(uint64_t) char data[];
};

static inline int64_t message_bytes(const struct unexpected_message *message)
{
    return message->kind == PACKET_RTS ? message->rts.bytes : message->carried;
}

/* All under the lane's lock. */

static inline bool message_is_uncopied(const struct unexpected_message *message)
{
    return message->carried > MESSAGE_SMALL_DATA && message->link->uncopied == message;
}

static inline const char *message_data(const struct unexpected_message *message)
{
    const struct link *link = message->link;
    return message_is_uncopied(message) ? cell_of(link, link_peek(link)) : message->data;
}

void message_destroy(struct lane *lane, struct unexpected_message *message);

static inline struct unexpected_message *message_take_spare(struct lane *lane)
{
    struct unexpected_message *message = lane->spare_messages;
    lane->spare_messages = message->next_spare;
    lane->spare_message_count--;
    return message;
}

static inline void message_free(struct lane *lane, struct unexpected_message *message)
{
    if (message->carried > MESSAGE_SMALL_DATA || lane->spare_message_count == MESSAGE_MOST_SPARES) {
        message_destroy(lane, message);
        return;
    }
    message->next_spare = lane->spare_messages;
    lane->spare_messages = message;
    lane->spare_message_count++;
}

/* The place where the lane would remember that the program has freed this context. */
static inline uint64_t *lane_freed_context(struct lane *lane, uint64_t context)
{
    uint64_t number = context >> CONTEXT_NUMBER_SHIFT;
    return &lane->freed_contexts[(number + number / FREED_CONTEXTS) % FREED_CONTEXTS];
}

/* For one that has left the queue, as a matched probe takes it. `owner` may be NULL. */
struct message *message_adopt(struct unexpected_message *found, const struct object *owner);

static inline struct unexpected_message *message_contents(const struct message *message)
{
    return message->receive.state;
}

/* Wakes the threads that are parked in a probe which the message fits. */
void probes_wake(struct lane *lane, struct match_key envelope);

/* The message already has the packet's RTS, and its data unless it is uncopied. */
static inline void unexpected_enqueue(struct lane *lane, struct link *link,
                                      struct unexpected_message *message,
                                      const struct packet *packet)
{
    message->link = link;
    message->carried = packet->carried;
    message->kind = packet->kind;
    match_keep(&lane->unexpected, &message->unexpected, packet->envelope);
    if (unlikely(!match_is_empty(&lane->probes)))
        probes_wake(lane, packet->envelope);
    hooks_raise_event(EVENT_UNEXPECTED_MESSAGE, packet->envelope.source, packet->envelope.tag,
                      message_bytes(message));
}

bool unexpected_add_any(struct lane *lane, struct link *link, const struct packet *packet);

/* Puts the packet's message in the unexpected queue. Returns true if it is done with the packet,
 * and false if the message is uncopied. */
ALWAYS_INLINE bool unexpected_add(struct lane *lane, struct link *link, const struct packet *packet)
{
    uint64_t context = packet->envelope.context;
    if (packet->kind != PACKET_EAGER || packet_has_cell(packet) || !lane->spare_messages ||
        *lane_freed_context(lane, context) == context)
        return unexpected_add_any(lane, link, packet);
    struct unexpected_message *message = message_take_spare(lane);
    memcpy(message->data, packet->data, INLINE_BYTES);
    unexpected_enqueue(lane, link, message, packet);
    link_consume(link, packet);
    return true;
}

/* Copies the link's uncopied message, and is done with its packet. */
void unexpected_catch_up(struct lane *lane, struct link *link);

/* Secures and answers a short RTS with a payload. False if it was withdrawn, and for any other kind
 * of message. */
bool unexpected_answer_short(struct lane *lane, struct unexpected_message *message);

/* Receives a message of the queue into contiguous memory, if all its bytes are here and fit.
 * Otherwise returns false, and changes nothing. `outcome` may be NULL. */
ALWAYS_INLINE bool unexpected_try_receive(struct lane *lane, struct unexpected_entry *found,
                                          void *to, int64_t room, struct outcome *outcome)
{
    struct unexpected_message *message = CONTAINER_OF(found, struct unexpected_message, unexpected);
    if (unlikely(message->carried > room) ||
        (unlikely(message->kind != PACKET_EAGER) && !unexpected_answer_short(lane, message)))
        return false;
    if (outcome)
        *outcome = (struct outcome){.source = found->entry.key.source,
                                    .tag = found->entry.key.tag,
                                    .bytes = message->carried};
    match_remove(&lane->unexpected, &found->entry);
    copy_any(to, message_data(message), message->carried);
    budget_refund(message->link, message->carried);
    message_free(lane, message);
    return true;
}

/* The oldest message that fits, or NULL. With `take`, it leaves the queue and its sender can no
 * longer cancel it. */
struct unexpected_message *unexpected_find(struct lane *lane, struct match_key pattern, bool take);

#endif
