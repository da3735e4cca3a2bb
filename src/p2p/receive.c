/* Where receives meet messages: a new receive looks among the unexpected messages, and a new
 * message among the posted receives. */
#include "base/error.h"
#include "p2p/fast.h"
#include "p2p/rendezvous.h"
#include "p2p/unexpected.h"

#include <inttypes.h>

/* At once from one ring, so that a flood does not starve the others. */
enum { MOST_DRAINED = 1024 };

const struct request_class receive_class = {
    .cancel = receive_cancel, .report = receive_report, .is_operation = true, .is_plain = true};

/* What a match begins with, unless a copy is all that it takes. `rts` is NULL for an eager message.
 * Returns how many of the carried bytes the caller is to copy: data beyond the buffer is dropped.
 */
ALWAYS_INLINE int64_t begin_match(struct lane *lane, struct link *link, struct operation *receive,
                                  struct match_key envelope, const struct rts *rts, int64_t carried)
{
    int64_t bytes = rts ? rts->bytes : carried;
    struct outcome *outcome = &request_of(receive)->outcome;
    *outcome = (struct outcome){.source = envelope.source, .tag = envelope.tag, .bytes = bytes};
    int64_t kept = carried;
    if (unlikely(bytes > receive->payload.bytes)) {
        receive->message_bytes = bytes;
        outcome->error = MPI_ERR_TRUNCATE;
        outcome->bytes = receive->payload.bytes;
        kept = min64(carried, outcome->bytes);
    }
    /* First, so that the sender goes on while the carried bytes are copied. */
    if (rts && !rts->request) {
        rendezvous_send_cts(lane, link, receive, rts, carried);
        return kept;
    }
    if (rts)
        rendezvous_answer_short(lane, link, envelope, rts);
    if (unlikely(hooks.eager_matched))
        hooks.eager_matched(receive);
    return kept;
}

static void end_match(struct lane *lane, struct operation *receive, const struct rts *rts,
                      int64_t carried)
{
    if (rts && !rts->request)
        rendezvous_count_bytes(lane, receive, carried);
    else
        operation_complete(receive);
}

/* A new message meets a posted receive. */

static NOINLINE void deliver_any(struct lane *lane, struct link *link, const struct packet *packet,
                                 struct operation *receive)
{
    const struct rts *rts = packet->kind == PACKET_RTS ? &packet->rts : NULL;
    bool has_cell = packet_has_cell(packet);
    if (!rts || rendezvous_secure(link, rts)) {
        match_remove(&lane->posted, &receive->posted.entry);
        int64_t bytes = begin_match(lane, link, receive, packet->envelope, rts, packet->carried);
        if (has_cell)
            cell_empty(link, packet, &receive->payload, (struct payload_range){0, bytes});
        else
            payload_write(&receive->payload, 0, packet->data, bytes);
        end_match(lane, receive, rts, packet->carried);
    }
    if (has_cell)
        cell_release(lane, link, packet);
    budget_refund_kind(link, packet->kind, packet->carried);
    link_consume(link, packet);
}

ALWAYS_INLINE void deliver(struct lane *lane, struct link *link, const struct packet *packet,
                           struct operation *receive)
{
    struct match_key envelope = packet->envelope;
    int64_t bytes = packet->carried;
    if (unlikely(packet->kind != PACKET_EAGER || receive->payload.type ||
                 bytes > receive->payload.bytes)) {
        deliver_any(lane, link, packet, receive);
        return;
    }
    match_remove(&lane->posted, &receive->posted.entry);
    eager_receive(lane, link, packet, receive->payload.base, bytes);
    request_of(receive)->outcome =
        (struct outcome){.source = envelope.source, .tag = envelope.tag, .bytes = bytes};
    request_complete(request_of(receive));
}

static NOINLINE void handle_control(struct lane *lane, struct link *link,
                                    const struct packet *packet)
{
    if (packet->kind == PACKET_JUMP) {
        inbox_follow_jump(&link->inbox, (const struct ring_slot *)packet);
        return;
    }
    rendezvous_handle(lane, link, packet);
    link_consume(link, packet);
    peer_wake(link->peer); /* it may be waiting for room in its pipeline */
}

/* Stops at the first unexpected message after a delivery or a step of a rendezvous: its receive is
 * probably about to be posted, and then it need not be copied twice. It also stops at one that
 * stays uncopied. */
HOT static void drain(struct poll_set *set, struct inbox *inbox)
{
    struct lane *lane = CONTAINER_OF(set, struct lane, poll_set);
    struct link *link = CONTAINER_OF(inbox, struct link, inbox);
    const struct packet *packet;
    bool delivered = false;
    if (unlikely(link->uncopied))
        unexpected_catch_up(lane, link);
    for (int n = 0; n < MOST_DRAINED && (packet = link_peek(link)); n++) {
        if (unlikely(!packet_is_message(packet))) {
            delivered |= packet->kind != PACKET_JUMP;
            handle_control(lane, link, packet);
            continue;
        }
        struct posted_entry *posted = match_find_posted(&lane->posted, packet->envelope);
        if (!posted && delivered)
            return;
        delivered = posted != NULL;
        if (packet->carried > INLINE_BYTES && packet->kind == PACKET_EAGER &&
            !wait_is_oversubscribed)
            cell_foresee_next(&lane->hint, link, packet);
        if (posted)
            deliver(lane, link, packet, CONTAINER_OF(posted, struct operation, posted));
        else if (!unexpected_add(lane, link, packet))
            return;
    }
}

const struct poll_handler receive_handler = {link_open_inbox, drain};

/* A new receive meets an unexpected message. */

void receive_unexpected(struct lane *lane, struct operation *receive,
                        struct unexpected_message *message)
{
    const struct rts *rts = message->kind == PACKET_RTS ? &message->rts : NULL;
    int64_t bytes = begin_match(lane, message->link, receive, message->unexpected.entry.key, rts,
                                message->carried);
    payload_write(&receive->payload, 0, message_data(message), bytes);
    budget_refund_kind(message->link, message->kind, message->carried);
    end_match(lane, receive, rts, message->carried);
    message_free(lane, message);
}

static inline void post(struct lane *lane, struct operation *receive, struct match_key pattern)
{
    receive->stage = OPERATION_POSTED;
    match_post(&lane->posted, &receive->posted, pattern);
}

static NOINLINE void match_any_or_post(struct lane *lane, struct operation *receive,
                                       struct match_key pattern)
{
    struct unexpected_message *message = unexpected_find(lane, pattern, true);
    if (message)
        receive_unexpected(lane, receive, message);
    else
        post(lane, receive, pattern);
}

ALWAYS_INLINE void match_or_post(struct lane *lane, struct operation *receive,
                                 struct match_key pattern)
{
    struct unexpected_entry *found = match_find_unexpected(&lane->unexpected, pattern);
    const struct payload *payload = &receive->payload;
    if (!found)
        post(lane, receive, pattern);
    else if (likely(!payload->type) &&
             unexpected_try_receive(lane, found, payload->base, payload->bytes,
                                    &request_of(receive)->outcome))
        request_complete(request_of(receive));
    else
        match_any_or_post(lane, receive, pattern);
}

HOT struct request *fast_finish_matching(struct request *request, struct match_key pattern)
{
    int lane = request->operation.lane;
    match_or_post(&lanes[lane], &request->operation, pattern);
    biased_lock_release_fast(lane, this_thread.record);
    return request;
}

struct receiving {
    struct operation *operation;
    struct match_key pattern;
};

static void start_in_lane(void *argument)
{
    struct receiving *receiving = argument;
    match_or_post(&lanes[receiving->operation->lane], receiving->operation, receiving->pattern);
}

void receive_start(struct request *request, const struct payload *payload,
                   const struct route *route)
{
    if (unlikely(route->rank == MPI_PROC_NULL)) {
        request->outcome = OUTCOME_PROC_NULL;
        request_complete(request);
        return;
    }
    operation_begin(&request->operation, payload, route, false);
    struct receiving receiving = {&request->operation, route_pattern(route)};
    lane_run(lane_of(route->comm), start_in_lane, &receiving);
}

struct request *p2p_start_receive(const struct payload *payload, const struct route *route)
{
    struct request *request = NULL;
    if (likely(!payload->type && route->rank != MPI_PROC_NULL))
        request = fast_start_receive(payload->base, payload->bytes, route->comm, route->rank,
                                     route->tag, route->traffic);
    if (unlikely(!request))
        receive_start(request = request_create(&receive_class, &route->comm->object), payload,
                      route);
    return request;
}

HOT int p2p_receive(const struct payload *payload, const struct route *route,
                    struct outcome *outcome)
{
    if (likely(!payload->type && route->rank != MPI_PROC_NULL &&
               fast_receive(payload->base, payload->bytes, route, outcome)))
        return MPI_SUCCESS;
    return request_await(p2p_start_receive(payload, route), outcome);
}

static void unpost(void *argument)
{
    struct request *request = argument;
    struct operation *receive = &request->operation;
    if (request_is_complete(request) || receive->stage != OPERATION_POSTED)
        return;
    match_remove(&lanes[receive->lane].posted, &receive->posted.entry);
    request->outcome = OUTCOME_EMPTY;
    request->outcome.cancelled = true;
    operation_complete(receive);
}

int receive_cancel(struct request *request)
{
    lane_run(&lanes[request->operation.lane], unpost, request);
    return MPI_SUCCESS;
}

int receive_report(struct request *request)
{
    if (!request->outcome.error)
        return MPI_SUCCESS;
    return fail(MPI_ERR_TRUNCATE,
                "the message from rank %d with tag %d has %" PRId64
                " bytes, but the receive has room for %" PRId64 "; raise its count",
                request->outcome.source, request->outcome.tag, request->operation.message_bytes,
                request->outcome.bytes);
}
