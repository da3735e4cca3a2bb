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

static NOINLINE struct request *start_any_send(const void *data, int64_t bytes, struct comm *comm,
                                               int rank, int tag, enum traffic traffic)
{
    struct payload payload = payload_of_bytes(data, bytes);
    return p2p_start_any_send(&payload, &(struct route){comm, rank, tag, traffic}, SEND_STANDARD);
}

static NOINLINE struct request *announce_and_leave(struct outbox *outbox, struct thread *self)
{
    outbox_announce(outbox);
    biased_lock_release_fast(outbox->lane, self);
    return &request_already_complete;
}

struct request *quick_start_send(const void *data, int64_t bytes, struct comm *comm, int rank,
                                 int tag, enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self =
        bytes <= INLINE_BYTES && bytes <= settings.eager_limit ? enter(lane) : NULL;
    if (!self)
        return start_any_send(data, bytes, comm, rank, tag, traffic);
    struct link *link = comm->peers[rank]->links[lane];
    /* An outbox that is not open yet counts as being at the end of its block. */
    if (unlikely(!link || ring_is_at_block_end(&link->outbox.ring) ||
                 !outbox_charge(&link->outbox, packet_charge(bytes)))) {
        biased_lock_release_fast(lane, self);
        return start_any_send(data, bytes, comm, rank, tag, traffic);
    }
    struct outbox *outbox = &link->outbox;
    struct packet *packet = outbox_packet(outbox);
    packet_seal_eager(packet, (struct match_key){comm->context + traffic, comm->rank, tag}, bytes);
    copy_small(packet->data, data, bytes);
    ring_publish_within_block(&outbox->ring);
    counter_add(&lanes[lane].bytes_moved[STATISTIC_EAGER_BYTES], bytes);
    if (unlikely(!outbox_is_watched(outbox)))
        return announce_and_leave(outbox, self);
    biased_lock_release_fast(lane, self);
    return &request_already_complete;
}

static NOINLINE struct request *start_any_receive(void *data, int64_t room, struct comm *comm,
                                                  int rank, int tag, enum traffic traffic)
{
    struct payload payload = payload_of_bytes(data, room);
    return p2p_start_any_receive(&payload, &(struct route){comm, rank, tag, traffic});
}

static NOINLINE struct request *post_and_leave(struct request *request, struct match_key pattern,
                                               struct thread *self)
{
    int lane = request->operation.lane;
    receive_post(&lanes[lane], &request->operation, pattern);
    biased_lock_release_fast(lane, self);
    return request;
}

struct request *quick_start_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                    enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = enter(lane);
    if (unlikely(!self))
        return start_any_receive(data, room, comm, rank, tag, traffic);
    if (unlikely(!self->spare_requests)) {
        biased_lock_release_fast(lane, self);
        return start_any_receive(data, room, comm, rank, tag, traffic);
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
        return post_and_leave(request, pattern, self);
    match_post(&lanes[lane].posted, &receive->posted, pattern);
    biased_lock_release_fast(lane, self);
    return request;
}

/* The sender's next packet, if it comes before anything else needs attention. */
ALWAYS_INLINE const struct packet *await_packet(const struct lane *lane, const struct link *link,
                                                int64_t room)
{
    int64_t expected = room > INLINE_BYTES ? link->next_cell_bytes : 0;
    for (int polls = 0;; polls++) {
        const struct packet *packet = inbox_packet(&link->inbox);
        if (packet)
            return packet;
        /* So that the payload's lines travel alongside the slot's, and not after it. */
        for (int64_t at = 0; at < expected; at += CACHE_LINE)
            __builtin_prefetch(link->next_cell + at);
        /* News may be the very packet, so look again. */
        if (polls == RECEIVE_POLLS || wait_is_crowded || progress_has_tasks() ||
            lane_has_news(lane))
            return inbox_packet(&link->inbox);
        progress_run_watcher();
        cpu_relax();
    }
}

/* With both queues empty, the head of the sender's ring is the next message that could match. */
ALWAYS_INLINE const struct packet *await_match(const struct lane *lane, const struct link *link,
                                               int64_t room, struct match_key pattern)
{
    if (unlikely(!link || !link->inbox.channel || !match_is_empty(&lane->posted) ||
                 !match_is_empty(&lane->unexpected)))
        return NULL;
    const struct packet *packet = await_packet(lane, link, room);
    return likely(packet && packet->kind == PACKET_EAGER && packet->carried <= room &&
                  match_fits(pattern, packet->envelope))
               ? packet
               : NULL;
}

struct quick_result quick_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                  enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = enter(lane);
    if (unlikely(!self))
        return (struct quick_result){.pending =
                                         start_any_receive(data, room, comm, rank, tag, traffic)};
    struct link *link = comm->peers[rank]->links[lane];
    const struct packet *packet = await_match(
        &lanes[lane], link, room, (struct match_key){comm->context + traffic, rank, tag});
    if (unlikely(!packet)) {
        biased_lock_release_fast(lane, self);
        return (struct quick_result){.pending =
                                         quick_start_receive(data, room, comm, rank, tag, traffic)};
    }
    struct quick_result result = {NULL, packet->envelope.tag, packet->carried};
    if (result.bytes > MOST_PREFETCHED) {
        link->next_cell_bytes = 0;
    } else if (result.bytes > INLINE_BYTES) {
        link->next_cell = job_at(link->peer->job, packet->next_cell);
        link->next_cell_bytes = result.bytes;
    }
    link_unload_eager(&lanes[lane], link, packet, data, result.bytes);
    biased_lock_release_fast(lane, self);
    return result;
}
