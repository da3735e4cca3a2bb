#include "p2p/quick.h"

#include "p2p/leaf.h"

enum { RECEIVE_POLLS = 128 };

static NOINLINE struct request *start_any_send(const void *data, int64_t bytes, struct comm *comm,
                                               int rank, int tag, enum traffic traffic)
{
    struct payload payload = payload_of_bytes(data, bytes);
    return p2p_start_any_send(&payload, &(struct route){comm, rank, tag, traffic}, SEND_STANDARD);
}

NOINLINE void leaf_announce(struct outbox *outbox, struct thread *self)
{
    outbox_announce(outbox);
    biased_lock_release_fast(outbox->lane, self);
}

struct request *quick_start_send(const void *data, int64_t bytes, struct comm *comm, int rank,
                                 int tag, enum traffic traffic)
{
    return leaf_send(data, bytes, comm, rank, tag, traffic)
               ? &request_already_complete
               : start_any_send(data, bytes, comm, rank, tag, traffic);
}

static NOINLINE struct request *start_any_receive(void *data, int64_t room, struct comm *comm,
                                                  int rank, int tag, enum traffic traffic)
{
    struct payload payload = payload_of_bytes(data, room);
    return p2p_start_any_receive(&payload, &(struct route){comm, rank, tag, traffic});
}

struct request *quick_start_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                    enum traffic traffic)
{
    struct request *request = leaf_receive(data, room, comm, rank, tag, traffic);
    return likely(request) ? request : start_any_receive(data, room, comm, rank, tag, traffic);
}

/* The sender's next packet, if it comes before anything else needs attention. */
ALWAYS_INLINE const struct packet *await_packet(const struct lane *lane, struct link *link,
                                                int64_t room)
{
    bool may_need_cell = room > INLINE_BYTES;
    for (int polls = 0;; polls++) {
        const struct packet *packet = inbox_packet(&link->inbox);
        if (packet && may_need_cell)
            forecast_note_wait(&link->forecast, polls);
        if (packet)
            return packet;
        if (may_need_cell)
            forecast_prefetch(&link->forecast, polls);
        /* News may be the very packet, so look again. */
        if (polls == RECEIVE_POLLS || wait_is_oversubscribed || progress_has_tasks() ||
            lane_has_news(lane))
            return inbox_packet(&link->inbox);
        progress_run_watcher();
        cpu_relax();
    }
}

/* With both queues empty, the head of the sender's ring is the next message that could match. */
ALWAYS_INLINE const struct packet *await_match(const struct lane *lane, struct link *link,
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

static inline void foresee_next_cell(struct link *link, const struct packet *packet)
{
    if (packet->is_gift)
        forecast_note_gift(&link->forecast, link_cell(link, packet), packet->carried);
    else
        forecast_note_loan(&link->forecast, job_at(link->peer->job, packet->next_cell),
                           packet->carried);
}

struct quick_result quick_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                  enum traffic traffic)
{
    int lane = context_lane(comm->context);
    struct thread *self = leaf_enter(lane);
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
    if (result.bytes > INLINE_BYTES)
        foresee_next_cell(link, packet);
    link_unload_eager(&lanes[lane], link, packet, data, result.bytes);
    biased_lock_release_fast(lane, self);
    return result;
}
