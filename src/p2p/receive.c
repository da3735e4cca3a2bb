/* Where receives meet messages: a new receive looks among the kept messages, and a new message
 * among the posted receives. */
#include "base/error.h"
#include "p2p/leaf.h"
#include "p2p/message.h"

#include <inttypes.h>

enum {
    MOST_DRAINED = 1024
}; /* at once from one ring, so that a flood does not starve the others */

#define OUTCOME_PROC_NULL ((struct outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG})

const struct request_class receive_class = {
    .cancel = receive_cancel, .report = receive_report, .is_operation = true};

/* Data beyond the buffer is dropped. */
static void fulfil(struct lane *lane, struct operation *receive, const struct arrival *arrival)
{
    int64_t bytes = receive->message_bytes = arrival_bytes(arrival), room = receive->payload.bytes;
    request_of(receive)->outcome =
        (struct outcome){.source = arrival->envelope.source,
                         .tag = arrival->envelope.tag,
                         .error = bytes > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
                         .bytes = min64(bytes, room)};
    /* First, so that the sender goes on while the carried bytes are copied. */
    if (arrival->offer)
        transfer_accept(lane, arrival->link, receive, arrival->offer, arrival->carried);
    int64_t carried = min64(arrival->carried, room);
    if (arrival->is_kept)
        payload_write(&receive->payload, 0, arrival->data, carried);
    else
        link_fetch_payload(arrival->link, &receive->payload, 0, arrival->data, carried);
    arrival_refund(arrival);
    if (arrival->offer)
        transfer_count_bytes(lane, receive, arrival->carried);
    else
        operation_complete(receive);
}

static void fulfil_from_kept(struct lane *lane, struct operation *receive, struct message *message)
{
    struct arrival arrival = arrival_in_message(message);
    fulfil(lane, receive, &arrival);
    message_free(lane, message);
}

/* Whether an eager message goes whole into adjacent bytes, so that a copy is all that it takes. */
static inline bool fits_plainly(const struct operation *receive, int64_t bytes)
{
    return likely(!receive->payload.type && bytes <= receive->payload.bytes);
}

static inline void complete_plainly(struct operation *receive, struct match_key envelope,
                                    int64_t bytes)
{
    request_of(receive)->outcome =
        (struct outcome){.source = envelope.source, .tag = envelope.tag, .bytes = bytes};
    request_complete(request_of(receive));
}

/* Returns false, having done nothing, unless the packet is eager and fits plainly. */
ALWAYS_INLINE bool deliver_plainly(struct lane *lane, struct link *link,
                                   const struct packet *packet, struct posted_entry *posted)
{
    struct operation *receive = CONTAINER_OF(posted, struct operation, posted);
    struct match_key envelope = packet->envelope;
    int64_t bytes = packet->carried;
    if (unlikely(packet->kind != PACKET_EAGER) || !fits_plainly(receive, bytes))
        return false;
    match_remove(&lane->posted, &posted->entry);
    link_unload_eager(lane, link, packet, receive->payload.base, bytes);
    complete_plainly(receive, envelope, bytes);
    return true;
}

static NOINLINE void deliver(struct lane *lane, struct link *link, const struct packet *packet,
                             struct posted_entry *posted)
{
    struct arrival arrival = arrival_in_packet(link, packet);
    if (arrival.offer && !transfer_secure(link, arrival.offer)) {
        arrival_refund(&arrival);
    } else {
        match_remove(&lane->posted, &posted->entry);
        fulfil(lane, CONTAINER_OF(posted, struct operation, posted), &arrival);
    }
    link_consume_message(lane, link, packet);
}

static NOINLINE void pass_to_transfer(struct lane *lane, struct link *link,
                                      const struct packet *packet)
{
    transfer_handle(lane, link, packet);
    inbox_consume(&link->inbox, packet);
    peer_wake(link->peer); /* it may be waiting for room in its pipeline */
}

/* Stops at the first unexpected message after a delivery: its receive is probably about to be
 * posted, and then it need not be copied twice. */
static void drain(struct mailroom *mailroom, struct inbox *inbox)
{
    struct lane *lane = CONTAINER_OF(mailroom, struct lane, mailroom);
    struct link *link = CONTAINER_OF(inbox, struct link, inbox);
    const struct packet *packet;
    bool delivered = false;
    for (int n = 0; n < MOST_DRAINED && (packet = inbox_packet(inbox)); n++) {
        if (unlikely(packet->kind > PACKET_OFFER)) {
            pass_to_transfer(lane, link, packet);
            continue;
        }
        struct posted_entry *posted = match_find_posted(&lane->posted, packet->envelope);
        if (!posted && delivered)
            return;
        if (delivered) /* not for unexpected messages, where the reader is on the writer's heels */
            ring_read_burst_ahead((const struct ring_slot *)packet);
        delivered = posted != NULL;
        if (!posted)
            message_keep(lane, link, packet);
        else if (!deliver_plainly(lane, link, packet, posted))
            deliver(lane, link, packet, posted);
    }
}

static struct inbox *inbox_for(struct mailroom *mailroom, struct peer *sender)
{
    return &lane_link(CONTAINER_OF(mailroom, struct lane, mailroom), sender)->inbox;
}

static struct outbox *outbox_beside(struct inbox *inbox)
{
    return &CONTAINER_OF(inbox, struct link, inbox)->outbox;
}

const struct mail_handler receive_handler = {inbox_for, outbox_beside, drain};

struct receiving {
    struct operation *operation;
    struct match_key pattern;
    struct message *message; /* for a matched receive */
};

static inline void post_unmatched(struct lane *lane, struct operation *receive,
                                  struct match_key pattern)
{
    receive->stage = OPERATION_POSTED;
    match_post(&lane->posted, &receive->posted, pattern);
}

static NOINLINE void take_any_kept(struct lane *lane, struct operation *receive,
                                   struct match_key pattern)
{
    struct message *message = message_find(lane, pattern, true);
    if (message)
        fulfil_from_kept(lane, receive, message);
    else
        post_unmatched(lane, receive, pattern);
}

ALWAYS_INLINE void take_plainly(struct lane *lane, struct operation *receive,
                                struct message *message)
{
    match_remove(&lane->unexpected, &message->unexpected.entry);
    copy_any(receive->payload.base, message->data, message->carried);
    inbox_refund(&message->link->inbox, packet_charge(message->carried));
    complete_plainly(receive, message->unexpected.entry.key, message->carried);
    message_free(lane, message);
}

/* Gives a new receive a kept message, or else its place among the posted ones. */
ALWAYS_INLINE void match_or_post(struct lane *lane, struct operation *receive,
                                 struct match_key pattern)
{
    struct unexpected_entry *found = match_find_unexpected(&lane->unexpected, pattern);
    if (!found) {
        post_unmatched(lane, receive, pattern);
        return;
    }
    struct message *message = CONTAINER_OF(found, struct message, unexpected);
    if (likely(!message->is_offer) && fits_plainly(receive, message->carried))
        take_plainly(lane, receive, message);
    else
        take_any_kept(lane, receive, pattern);
}

struct request *leaf_match(struct request *request, struct match_key pattern, struct thread *self)
{
    int lane = request->operation.lane;
    match_or_post(&lanes[lane], &request->operation, pattern);
    biased_lock_release_fast(lane, self);
    return request;
}

static void post(void *argument)
{
    struct receiving *receiving = argument;
    match_or_post(&lanes[receiving->operation->lane], receiving->operation, receiving->pattern);
}

ALWAYS_INLINE void start(struct request *request, const struct payload *payload,
                         const struct route *route)
{
    if (unlikely(route->rank == MPI_PROC_NULL)) {
        request->outcome = OUTCOME_PROC_NULL;
        request_complete(request);
        return;
    }
    operation_begin(&request->operation, payload, route, false);
    struct receiving receiving = {&request->operation, route_pattern(route), NULL};
    lane_run(lane_of(route->comm), post, &receiving);
}

void receive_start(struct request *request, const struct payload *payload,
                   const struct route *route)
{
    start(request, payload, route);
}

struct request *p2p_start_any_receive(const struct payload *payload, const struct route *route)
{
    struct request *request = request_create(&receive_class, &route->comm->object);
    start(request, payload, route);
    return request;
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

struct probing {
    const struct route *route;
    struct outcome *outcome;
    bool take;
    struct message *found;
};

static void probe(void *argument)
{
    struct probing *probing = argument;
    probing->found =
        message_find(lane_of(probing->route->comm), route_pattern(probing->route), probing->take);
    if (!probing->found)
        return;
    struct arrival arrival = arrival_in_message(probing->found);
    *probing->outcome = (struct outcome){.source = arrival.envelope.source,
                                         .tag = arrival.envelope.tag,
                                         .bytes = arrival_bytes(&arrival)};
}

static struct message message_from_nobody;

__attribute__((constructor)) static void register_message_from_nobody(void)
{
    object_register_predefined(&message_from_nobody.object, OBJECT_MESSAGE, MPI_MESSAGE_NO_PROC);
}

bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message)
{
    struct probing probing = {route, outcome, message != NULL, &message_from_nobody};
    if (route->rank == MPI_PROC_NULL)
        *outcome = OUTCOME_PROC_NULL;
    else
        lane_run(lane_of(route->comm), probe, &probing);
    if (message && probing.found && probing.found != &message_from_nobody) {
        probing.found->object.errhandler = NULL;
        object_register(&probing.found->object, OBJECT_MESSAGE);
        probing.found->owner = route->comm->object.index;
    }
    if (message)
        *message = probing.found;
    return probing.found != NULL;
}

uint32_t p2p_message_owner(const struct message *message)
{
    return message->owner;
}

static void fulfil_matched(void *argument)
{
    struct receiving *receiving = argument;
    fulfil_from_kept(&lanes[receiving->operation->lane], receiving->operation, receiving->message);
}

struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message)
{
    struct request *request = request_create(&receive_class, NULL);
    if (message == &message_from_nobody) {
        request->outcome = OUTCOME_PROC_NULL;
        request_complete(request);
        return request;
    }
    struct match_key envelope = message->unexpected.entry.key;
    request->owner = message->owner;
    request->operation = (struct operation){.payload = payload_retain(payload),
                                            .lane = context_lane(envelope.context),
                                            .rank = envelope.source,
                                            .tag = envelope.tag};
    object_unregister(&message->object);
    struct receiving receiving = {&request->operation, envelope, message};
    lane_run(&lanes[request->operation.lane], fulfil_matched, &receiving);
    return request;
}
