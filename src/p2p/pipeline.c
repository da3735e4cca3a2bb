/* The sender fills cells with fragments while the receiver empties them: see rendezvous.h.
 *
 * A fragment is under way until the ring's credit passes its packet. The link remembers where its
 * last one is in the ring, and has a bit for each of the 64 packets up to that: set for a fragment.
 *
 * While fragments flow both ways, each end sends one for each that it gets, in the same cell. Then
 * the pipelines can be short, and their few cells stay in the nearest caches. */
#include "p2p/cell_copy.h"
#include "p2p/rendezvous.h"

enum { REMEMBERED_PACKETS = 64 };
static_assert((int)MOST_PIPELINE_DEPTH < (int)REMEMBERED_PACKETS, "a full pipeline is remembered");

static int fragments_under_way(const struct link *link)
{
    int64_t unconsumed = (int64_t)(link->last_fragment - link->outbox.ring.known_credit);
    if (unconsumed <= 0)
        return 0;
    return __builtin_popcountll(link->fragment_bits
                                << (REMEMBERED_PACKETS - min64(unconsumed, REMEMBERED_PACKETS)));
}

/* Looks at the credit only if there seems to be none. */
int pipeline_room(struct link *link, const struct copy_plan *plan)
{
    int depth = link->piped_receives > 0 ? plan->two_way_depth : plan->depth;
    if (fragments_under_way(link) >= depth)
        ring_has_consumed(&link->outbox.ring, link->last_fragment);
    return (int)max64(0, depth - fragments_under_way(link));
}

static void note_fragment(struct link *link)
{
    uint64_t position = link->outbox.ring.published + 1, gap = position - link->last_fragment;
    link->fragment_bits = (gap < REMEMBERED_PACKETS ? link->fragment_bits << gap : 0) | 1;
    link->last_fragment = position;
}

void pipeline_send(struct lane *lane, struct operation *send, struct payload_range range)
{
    struct transfer *transfer = &send->transfer;
    int64_t step = transfer->plan.fragment_bytes;
    for (int64_t at = range.offset, end = at + range.bytes; at < end; at += step) {
        struct payload_range fragment = {at, min64(step, end - at)};
        cell_fill(lane, transfer->link, &send->payload, fragment, &transfer->plan);
        transfer_packet(lane, transfer, PACKET_FRAGMENT, at);
        note_fragment(transfer->link);
        link_send(transfer->link);
    }
    counter_add(&lane->statistics[STATISTIC_PIPELINE_BYTES], range.bytes);
}

void pipeline_receive(struct lane *lane, struct link *link, struct operation *receive,
                      const struct packet *packet)
{
    cell_empty(link, packet, &receive->payload,
               (struct payload_range){packet->offset, packet->carried});
    cell_release(lane, link, packet);
}
