#include "p2p/quick.h"

#include "base/settings.h"
#include "p2p/engine.h"

enum { RECEIVE_POLLS = 128 };

/* The calling thread, if it now holds the lane by its bias; otherwise NULL. */
ALWAYS_INLINE struct thread *enter(int lane)
{
    struct thread *self = this_thread.record;
    return likely(self && biased_lock_try_fast(&lanes[lane].lock, lane, self)) ? self : NULL;
}

static NOINLINE bool announce_and_leave(struct outbox *outbox, struct thread *self)
{
    outbox_announce(outbox);
    biased_lock_release_fast(outbox->lane, self);
    return true;
}

bool quick_send(const void *data, size_t bytes, const struct comm *comm, int rank, int tag,
                enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = enter(lane);
    if (unlikely(!self))
        return false;
    struct link *link = comm->peers[rank]->links[lane];
    /* An outbox that is not open yet counts as being at the end of its block. */
    if (unlikely(!link || ring_is_at_block_end(&link->outbox.ring) ||
                 (int64_t)bytes > settings.eager_limit ||
                 !outbox_charge(&link->outbox, packet_charge(bytes)))) {
        biased_lock_release_fast(lane, self);
        return false;
    }
    struct outbox *outbox = &link->outbox;
    struct packet *packet = outbox_packet(outbox);
    struct match_key envelope = {comm->context + traffic, comm->rank, tag};
    copy_small(packet->data, data, bytes);
    packet_seal_eager(packet, envelope, bytes);
    ring_publish_within_block(&outbox->ring);
    counter_add(&lanes[lane].bytes_moved[STATISTIC_EAGER_BYTES], (int64_t)bytes);
    if (unlikely(!outbox_is_watched(outbox)))
        return announce_and_leave(outbox, self);
    biased_lock_release_fast(lane, self);
    return true;
}

struct request *quick_post(void *data, size_t room, const struct comm *comm, int rank, int tag,
                           enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = enter(lane);
    if (unlikely(!self))
        return NULL;
    struct request *request = NULL;
    if (likely(self->spare_requests && match_is_empty(&lanes[lane].unexpected))) {
        request = request_take_spare(self, &receive_class, comm->object.index);
        struct operation *receive = &request->operation;
        receive->payload = payload_of_bytes(data, (int64_t)room);
        receive->lane = lane;
        receive->stage = OPERATION_POSTED;
        receive->is_send = false;
        receive->rank = rank;
        receive->tag = tag;
        match_post(&lanes[lane].posted, &receive->posted,
                   (struct match_key){comm->context + traffic, rank, tag});
    }
    biased_lock_release_fast(lane, self);
    return request;
}

/* The sender's next packet, if it comes before anything else needs attention. */
ALWAYS_INLINE const struct packet *await_packet(const struct lane *lane, const struct inbox *inbox)
{
    const struct packet *packet;
    for (int polls = 0; !(packet = inbox_packet(inbox)); polls++) {
        /* News may be the very packet, so look again. */
        if (polls == RECEIVE_POLLS || wait_is_crowded || progress_has_tasks() ||
            lane_has_news(lane))
            return inbox_packet(inbox);
        cpu_relax();
    }
    return packet;
}

/* With both queues empty, the head of the sender's ring is the next message that could match. */
ALWAYS_INLINE int64_t receive_head(struct lane *lane, struct link *link, void *data, size_t room,
                                   struct match_key pattern)
{
    if (unlikely(!link || !link->inbox.channel || !match_is_empty(&lane->posted) ||
                 !match_is_empty(&lane->unexpected)))
        return QUICK_DECLINED;
    const struct packet *packet = await_packet(lane, &link->inbox);
    if (unlikely(!packet || packet->kind != PACKET_EAGER || packet->carried > room ||
                 !match_fits(pattern, packet->envelope)))
        return QUICK_DECLINED;
    size_t bytes = packet->carried;
    int64_t result = (int64_t)packet->envelope.tag << 32 | (int64_t)bytes;
    link_unload_eager(link, packet, data, bytes);
    return result;
}

int64_t quick_receive(void *data, size_t room, const struct comm *comm, int rank, int tag,
                      enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = enter(lane);
    if (unlikely(!self))
        return QUICK_DECLINED;
    int64_t result = receive_head(&lanes[lane], comm->peers[rank]->links[lane], data, room,
                                  (struct match_key){comm->context + traffic, rank, tag});
    biased_lock_release_fast(lane, self);
    return result;
}
