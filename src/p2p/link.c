#include "p2p/link.h"

#include "base/memory.h"

/* Aligning each by itself would waste a third as much again. */
enum { LINKS_PER_BLOCK = 8 };

struct link *link_create(struct lane *lane, struct peer *peer)
{
    struct link *link = lane->link_count++ % LINKS_PER_BLOCK
                            ? lane->links + 1
                            : memory_aligned(LINKS_PER_BLOCK * sizeof *link);
    link->peer = peer;
    link->returns_buffers = returned_buffers_suit(peer);
    link->next = lane->links;
    return lane->links = peer->links[lane->number] = link;
}

void link_open_outbox(struct lane *lane, struct link *link)
{
    outbox_open(&link->outbox, link->peer, lane->number, !wait_is_oversubscribed);
    channels_pair_up(&link->outbox, &link->inbox);
}

struct inbox *link_open_inbox(struct poll_set *set, struct peer *sender, shared_address channel)
{
    struct link *link = lane_link(CONTAINER_OF(set, struct lane, poll_set), sender);
    inbox_open(&link->inbox, channel);
    channels_pair_up(&link->outbox, &link->inbox);
    return &link->inbox;
}

void link_announce(struct link *link)
{
    outbox_ring_doorbell(&link->outbox);
    peer_wake(link->peer);
}
