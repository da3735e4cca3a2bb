/* The fast path: a standard send of any eager size, or a receive, of contiguous bytes, by a thread
 * that has the lane to itself. Each function does all its work or changes nothing; then the slow
 * path in send.c or receive.c takes the call, and only that reports errors. */
#ifndef HEARTH_P2P_FAST_H
#define HEARTH_P2P_FAST_H

#include "p2p/eager.h"
#include "p2p/engine.h"

/* The calling thread, if it now holds the lane by its bias; otherwise NULL. */
ALWAYS_INLINE struct thread *fast_enter(int lane)
{
    struct thread *self = this_thread.record;
    return likely(self && biased_lock_try_fast(&lanes[lane].lock, lane, self)) ? self : NULL;
}

/* These three finish an operation that takes a call, and leave the lane. So the inlined code has
 * nothing to keep in registers across a call. */
void fast_finish_send(struct link *link, const void *data, int64_t bytes,
                      struct match_key envelope);
void fast_finish_announcing(struct link *link);
struct request *fast_finish_matching(struct request *request, struct match_key pattern);

/* To a real rank. A message that fits in a slot takes no call, but at a stop or for a doorbell. */
ALWAYS_INLINE bool fast_send(const void *data, int64_t bytes, struct comm *comm, int rank, int tag,
                             enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = bytes <= settings.eager_limit ? fast_enter(lane) : NULL;
    if (unlikely(!self))
        return false;
    struct link *link = comm->peers[rank]->links[lane];
    if (unlikely(!link || !budget_charge_quickly(link, bytes))) {
        biased_lock_release_fast(lane, self);
        return false;
    }
    struct match_key envelope = {comm->context + traffic, comm->rank, tag};
    struct ring_writer *ring = &link->outbox.ring;
    if (bytes > INLINE_BYTES || unlikely(ring_is_at_stop(ring))) {
        fast_finish_send(link, data, bytes, envelope);
        return true;
    }
    counter_add(&lanes[lane].statistics[STATISTIC_EAGER_BYTES], bytes);
    bool is_reply = ring->reply != NULL;
    struct packet *packet = (struct packet *)ring_reserve(ring);
    packet_seal(packet, PACKET_EAGER, envelope, bytes);
    copy_small(packet->data, data, bytes);
    if (is_reply)
        ring_publish_reply(ring);
    else
        ring_publish_in_block(ring);
    if (likely(link_is_watched(link)))
        biased_lock_release_fast(lane, self);
    else
        fast_finish_announcing(link);
    return true;
}

/* Starts a receive, or returns NULL. `rank` is not MPI_PROC_NULL. */
ALWAYS_INLINE struct request *fast_start_receive(void *data, int64_t room, struct comm *comm,
                                                 int rank, int tag, enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = fast_enter(lane);
    if (unlikely(!self))
        return NULL;
    if (unlikely(!self->spare_requests)) {
        biased_lock_release_fast(lane, self);
        return NULL;
    }
    struct request *request = request_take_spare(self, &receive_class, comm->object.index);
    struct operation *receive = &request->operation;
    operation_begin(receive, &(struct payload){data, room, NULL},
                    &(struct route){comm, rank, tag, traffic}, false);
    receive->stage = OPERATION_POSTED;
    struct match_key pattern = {comm->context + traffic, rank, tag};
    if (unlikely(!match_is_empty(&lanes[lane].unexpected)))
        return fast_finish_matching(request, pattern);
    match_post(&lanes[lane].posted, &receive->posted, pattern);
    biased_lock_release_fast(lane, self);
    return request;
}

/* A blocking receive, not from MPI_PROC_NULL, that needs no request: its message is unexpected, or
 * comes from the named rank during a brief spin. `outcome` may be NULL. */
bool fast_receive(void *data, int64_t room, const struct route *route, struct outcome *outcome);

#endif
