/* A *link* is what a lane keeps for one peer: the rings to and from it, and what is known of its
 * distance. That decides how payloads go into cells and come out. All under the lane's lock. */
#ifndef HEARTH_P2P_LINK_H
#define HEARTH_P2P_LINK_H

#include "copy/streaming.h"
#include "p2p/forecast.h"
#include "p2p/lane.h"
#include "wait/wait.h"

enum { PIPELINE_DEPTH = 16, USUAL_PIECE = 32 * KIB };

struct link {
    struct outbox outbox; /* open once its `channel` is set, and likewise the inbox */
    struct inbox inbox;
    struct peer *peer;
    bool takes_gifts;
    struct forecast forecast;
    /* The ring positions of the latest DATA packets, to bound how many are under way. */
    uint64_t data_positions[PIPELINE_DEPTH];
    unsigned data_packets;
    unsigned piped_receives; /* under way, through the peer's pipeline */
    struct streaming streaming;
    enum distance distance;   /* of what the peer wrote, when that was last timed */
    bool fetched_since_offer; /* then the next offer is probably an answer */
    int64_t bytes_until_timing;
};

struct link *link_create(struct lane *lane, struct peer *peer);
void link_open_outbox(struct lane *lane, struct link *link);

static inline struct link *lane_link(struct lane *lane, struct peer *peer)
{
    struct link *link = peer->links[lane->number];
    return likely(link) ? link : link_create(lane, peer);
}

static inline struct outbox *link_outbox(struct lane *lane, struct link *link)
{
    if (unlikely(!link->outbox.channel))
        link_open_outbox(lane, link);
    return &link->outbox;
}

static inline bool outbox_is_watched(const struct outbox *outbox)
{
    return outbox_is_polled(outbox) && !peer_is_armed(outbox->receiver);
}

static inline void outbox_announce(struct outbox *outbox)
{
    outbox_ring_doorbell(outbox);
    peer_wake(outbox->receiver);
}

/* Publishes the reserved slot, and makes sure that the receiver will notice. */
static inline void outbox_send(struct outbox *outbox)
{
    ring_publish(&outbox->ring);
    if (unlikely(!outbox_is_watched(outbox)))
        outbox_announce(outbox);
}

static inline struct packet *outbox_packet(struct outbox *outbox)
{
    return (struct packet *)ring_reserve(&outbox->ring);
}

static inline const struct packet *inbox_packet(const struct inbox *inbox)
{
    return (const struct packet *)ring_peek(&inbox->ring);
}

static inline void inbox_consume(struct inbox *inbox, const struct packet *packet)
{
    ring_consume(&inbox->ring, (const struct ring_slot *)packet);
}

/* Where the payload of a packet from this link lies. */
static inline const char *link_cell(const struct link *link, const struct packet *packet)
{
    return job_at(link->peer->job, packet->cell);
}

/* Call once the payload has been read from the packet's cell. */
static inline void link_leave_cell(struct lane *lane, const struct link *link,
                                   const struct packet *packet)
{
    if (packet->is_gift)
        gift_keep(&lane->gifts, packet->cell, packet->carried);
    else if (link->takes_gifts)
        gift_note_loan(&lane->gifts, packet->carried);
}

/* Is done with an EAGER or OFFER packet, whose payload has been read. */
static inline void link_consume_message(struct lane *lane, struct link *link,
                                        const struct packet *packet)
{
    if (packet_has_cell(packet))
        link_leave_cell(lane, link, packet);
    inbox_consume(&link->inbox, packet);
}

/* Copies shared memory that the peer has written, in the way that suits its distance. */
void link_fetch(struct link *link, void *to, const char *from, int64_t bytes);

/* The same, to a range of a payload's stream. */
void link_fetch_payload(struct link *link, const struct payload *payload, int64_t offset,
                        const char *from, int64_t bytes);

void link_unload_cell(struct lane *lane, struct link *link, const struct packet *packet, void *to);

/* Copies out an eager packet's payload, and is done with the packet. */
ALWAYS_INLINE void link_unload_eager(struct lane *lane, struct link *link,
                                     const struct packet *packet, void *to, size_t bytes)
{
    if (likely(bytes <= INLINE_BYTES))
        copy_small(to, packet->data, bytes);
    else
        link_unload_cell(lane, link, packet, to);
    inbox_refund(&link->inbox, packet_charge(bytes));
    inbox_consume(&link->inbox, packet);
}

/* Puts a range of the payload's stream in a cell, and notes that in the open outbox's next packet.
 * The receiver is polling that slot, so the packet's other fields are best stored after this. */
void link_load_cell(struct lane *lane, struct link *link, const struct payload *payload,
                    int64_t offset, int64_t bytes);

/* The same in two steps, between which other packets may go. The first gives 0 if no gift suits. */
shared_address link_fill_gift(struct lane *lane, const struct link *link,
                              const struct payload *payload, int64_t offset, int64_t bytes);

static inline void link_load_gift(struct link *link, shared_address gift, int64_t bytes)
{
    struct packet *packet = outbox_packet(&link->outbox);
    packet->cell = gift;
    packet->is_gift = true;
    packet->carried = (uint16_t)bytes;
}

/* Whether streaming stores pay for the `bytes` that are about to go to the link's open outbox. */
bool link_is_distant(struct link *link, int64_t bytes);

#endif
