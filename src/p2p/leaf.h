/* The commonest send and the commonest receive, for inlining. Each needs a thread that has the lane
 * to itself, and either does all its work or changes nothing. */
#ifndef HEARTH_P2P_LEAF_H
#define HEARTH_P2P_LEAF_H

#include "base/settings.h"
#include "p2p/engine.h"

/* The calling thread, if it now holds the lane by its bias; otherwise NULL. */
ALWAYS_INLINE struct thread *leaf_enter(int lane)
{
    struct thread *self = this_thread.record;
    return likely(self && biased_lock_try_fast(&lanes[lane].lock, lane, self)) ? self : NULL;
}

/* These two finish an operation that turned out to need more, and leave the lane. */
void leaf_announce(struct outbox *outbox, struct thread *self);
struct request *leaf_match(struct request *request, struct match_key pattern, struct thread *self);

/* A standard send that fits in a slot, to a real rank that has been sent to before. */
ALWAYS_INLINE bool leaf_send(const void *data, int64_t bytes, struct comm *comm, int rank, int tag,
                             enum traffic traffic)
{
    if (bytes > INLINE_BYTES || bytes > settings.eager_limit)
        return false;
    int lane = context_lane(comm->context);
    struct thread *self = leaf_enter(lane);
    if (unlikely(!self))
        return false;
    struct link *link = comm->peers[rank]->links[lane];
    /* An outbox that is not open yet counts as being at the end of its block. */
    if (unlikely(!link || ring_is_at_block_end(&link->outbox.ring) ||
                 !outbox_charge(&link->outbox, packet_charge(bytes)))) {
        biased_lock_release_fast(lane, self);
        return false;
    }
    counter_add(&lanes[lane].bytes_moved[STATISTIC_EAGER_BYTES], bytes);
    struct outbox *outbox = &link->outbox;
    bool in_shuttle = outbox->ring.shuttle != NULL;
    struct packet *packet = outbox_packet(outbox);
    packet_seal_eager(packet, (struct match_key){comm->context + traffic, comm->rank, tag}, bytes);
    copy_small(packet->data, data, bytes);
    if (in_shuttle)
        ring_publish_in_shuttle(&outbox->ring);
    else
        ring_publish_within_block(&outbox->ring);
    if (likely(outbox_is_watched(outbox)))
        biased_lock_release_fast(lane, self);
    else
        leaf_announce(outbox, self);
    return true;
}

/* Starts a receive into adjacent bytes, or returns NULL. `rank` is not MPI_PROC_NULL. */
ALWAYS_INLINE struct request *leaf_receive(void *data, int64_t room, struct comm *comm, int rank,
                                           int tag, enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = leaf_enter(lane);
    if (unlikely(!self))
        return NULL;
    if (unlikely(!self->spare_requests)) {
        biased_lock_release_fast(lane, self);
        return NULL;
    }
    struct request *request = request_take_spare(self, &receive_class, comm->object.index);
    struct operation *receive = &request->operation;
    receive->payload = payload_of_bytes(data, room);
    receive->lane = lane;
    receive->stage = OPERATION_POSTED;
    receive->is_send = false;
    receive->rank = rank;
    receive->tag = tag;
    struct match_key pattern = {comm->context + traffic, rank, tag};
    if (unlikely(!match_is_empty(&lanes[lane].unexpected)))
        return leaf_match(request, pattern, self);
    match_post(&lanes[lane].posted, &receive->posted, pattern);
    biased_lock_release_fast(lane, self);
    return request;
}

#endif
