/* A *link* is what a lane keeps for one peer: the rings to and from it, and the counts that bound
 * what is under way. All under the lane's lock. */
#ifndef HEARTH_P2P_LINK_H
#define HEARTH_P2P_LINK_H

#include "p2p/lane.h"
#include "p2p/prefetch_hint.h"
#include "wait/wait.h"

struct link {
    _Alignas(CACHE_LINE) struct outbox outbox;
    uint64_t charged, charge_limit; /* these and `refunded`: see budget.h */
    struct inbox inbox;
    uint64_t refunded;
    struct peer *peer;
    struct unexpected_message *uncopied; /* that of the oldest packet: see unexpected.h */
    struct prefetch_hint hint;
    /* See pipeline.c. */
    uint64_t last_fragment, fragment_bits;
    int piped_receives;   /* under way, through the peer's pipeline */
    int rendezvous_sends; /* under way */
    bool returns_buffers; /* see returned.h */
    /* See lane_trim.c. */
    uint8_t idle_ticks;
    uint32_t packets_at_tick;
    uint64_t last_rendezvous_packet;
    struct link *next;
};

struct link *link_create(struct lane *lane, struct peer *peer);
void link_open_outbox(struct lane *lane, struct link *link);
struct inbox *link_open_inbox(struct poll_set *set, struct peer *sender, shared_address channel);

static inline struct link *lane_link(struct lane *lane, struct peer *peer)
{
    struct link *link = peer->links[lane->number];
    return likely(link) ? link : link_create(lane, peer);
}

/* The next packet to the peer, for the caller to fill in and send. */
static inline struct packet *link_reserve(struct lane *lane, struct link *link)
{
    if (unlikely(!link->outbox.channel))
        link_open_outbox(lane, link);
    return (struct packet *)ring_reserve(&link->outbox.ring);
}

/* After publishing: true if the peer is awake and polls the ring, so that nothing more is due. */
static inline bool link_is_watched(const struct link *link)
{
    return outbox_is_polled(&link->outbox) && !peer_is_armed(link->outbox.receiver);
}

/* Otherwise: rings its doorbell and wakes it, as needed. */
void link_announce(struct link *link);

static inline void link_send(struct link *link)
{
    outbox_publish(&link->outbox);
    if (unlikely(!link_is_watched(link)))
        link_announce(link);
}

/* The oldest packet from the peer, or NULL. The inbox is open. */
static inline const struct packet *link_peek(const struct link *link)
{
    return (const struct packet *)ring_peek(&link->inbox.ring);
}

static inline void link_consume(struct link *link, const struct packet *packet)
{
    ring_consume(&link->inbox.ring, (const struct ring_slot *)packet);
}

/* The plan for a message to the peer, whose outbox is open. The peer has lately written its credit.
 * Most messages are like the one before, and keep its plan. */
static inline struct copy_plan link_plan(struct lane *lane, struct link *link,
                                         const struct payload *payload, unsigned traits)
{
    traits |= trait_of_distance(distance_to(link->peer, link->outbox.ring.credit, payload->bytes));
    traits |=
        (payload->type ? 0 : IS_CONTIGUOUS) | (wait_is_oversubscribed ? IS_OVERSUBSCRIBED : 0);
    if (lane->latest.bytes != payload->bytes || lane->latest.traits != traits) {
        lane->latest.bytes = payload->bytes;
        lane->latest.traits = traits;
        lane->latest.plan = copy_plan_for(payload->bytes, traits, copy_profile(), &settings);
    }
    return lane->latest.plan;
}

#endif
