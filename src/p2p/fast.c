#include "p2p/fast.h"

#include "base/clock.h"
#include "p2p/unexpected.h"
#include "wait/spin.h"

enum { RECEIVE_SPIN_TIME = 3 * MICROSECOND };

HOT void fast_finish_send(struct link *link, const void *data, int64_t bytes,
                          struct match_key envelope)
{
    int lane = link->outbox.lane;
    bool has_backlog = eager_send(&lanes[lane], link, &(struct payload){(void *)data, bytes, NULL},
                                  PACKET_EAGER, envelope);
    biased_lock_release_fast(lane, this_thread.record);
    if (unlikely(has_backlog))
        eager_relieve_backlog(lane);
}

void fast_finish_announcing(struct link *link)
{
    link_announce(link);
    biased_lock_release_fast(link->outbox.lane, this_thread.record);
}

/* The sender's next packet, if it comes before anything else needs attention. */
ALWAYS_INLINE const struct packet *await_packet(struct lane *lane, struct link *link, int64_t room)
{
    const struct packet *packet;
    poll_set_count_polls(&lane->poll_set, 0); /* a review is better made now than after the wait */
    int budget = wait_is_oversubscribed ? 0 : relaxes_in(RECEIVE_SPIN_TIME), left = budget;
    bool may_need_cell = room > INLINE_BYTES;
    while (!(packet = link_peek(link))) {
        if (may_need_cell)
            prefetch_hint_follow(&link->hint, budget - left);
        /* News may be the very packet, so look again. */
        if (left == 0 || progress_has_tasks() || lane_has_news(lane) || !spin_again(&left)) {
            packet = link_peek(link);
            break;
        }
    }
    if (packet && may_need_cell)
        prefetch_hint_note_wait(&link->hint, budget - left);
    lane->poll_set.polls_until_review -= budget - left + 1;
    return packet;
}

/* With both queues empty, the head of the sender's ring is the next message that could match,
 * unless it is uncopied. */
ALWAYS_INLINE const struct packet *await_match(struct lane *lane, struct link *link, int64_t room,
                                               struct match_key pattern)
{
    if (unlikely(!link || !link->inbox.channel))
        return NULL;
    const struct packet *packet = await_packet(lane, link, room);
    return likely(packet && packet->kind == PACKET_EAGER && packet->carried <= room &&
                  match_fits(pattern, packet->envelope))
               ? packet
               : NULL;
}

ALWAYS_INLINE bool receive_from_ring(struct lane *lane, void *data, int64_t room,
                                     const struct route *route, struct outcome *outcome)
{
    if (unlikely(route->rank == MPI_ANY_SOURCE || !match_is_empty(&lane->posted)))
        return false;
    struct link *link = route->comm->peers[route->rank]->links[lane->number];
    const struct packet *packet = await_match(lane, link, room, route_pattern(route));
    if (unlikely(!packet))
        return false;
    int64_t bytes = packet->carried;
    if (bytes > INLINE_BYTES) {
        if (unlikely(link->uncopied)) /* a matched probe has taken it */
            return false;
        cell_foresee_next(&link->hint, link, packet);
    }
    if (outcome)
        *outcome =
            (struct outcome){.source = route->rank, .tag = packet->envelope.tag, .bytes = bytes};
    eager_receive(lane, link, packet, data, bytes);
    return true;
}

static NOINLINE bool receive_from_queue(struct lane *lane, void *data, int64_t room,
                                        const struct route *route, struct outcome *outcome)
{
    struct unexpected_entry *found = match_find_unexpected(&lane->unexpected, route_pattern(route));
    return found && unexpected_try_receive(lane, found, data, room, outcome);
}

HOT bool fast_receive(void *data, int64_t room, const struct route *route, struct outcome *outcome)
{
    int number = context_lane(route->comm->context);
    struct lane *lane = &lanes[number];
    struct thread *self = fast_enter(number);
    if (unlikely(!self))
        return false;
    bool is_received = likely(match_is_empty(&lane->unexpected))
                           ? receive_from_ring(lane, data, room, route, outcome)
                           : receive_from_queue(lane, data, room, route, outcome);
    biased_lock_release_fast(number, self);
    return is_received;
}
