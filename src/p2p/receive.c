/* Where receives meet messages: a new receive looks among the kept messages, and a new message
 * among the posted receives. */
#include "base/error.h"
#include "p2p/engine.h"
#include "p2p/message.h"

#include <inttypes.h>

enum {
    MOST_DRAINED = 1024, /* at once from one ring, so that a flood does not starve the others */
    DIRECT_POLLS = 128,
};

#define OUTCOME_PROC_NULL ((struct outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG})

static const struct request_class receive_class = {
    .cancel = receive_cancel, .report = receive_report, .is_operation = true};

/* Stores what came with the message. Data beyond the buffer is dropped. */
ALWAYS_INLINE struct outcome unload(const struct arrival *arrival, const struct payload *payload)
{
    int64_t bytes = arrival_bytes(arrival);
    payload_write(payload, 0, arrival->data, min64(arrival->carried, payload->bytes));
    arrival_refund(arrival);
    return (struct outcome){.source = arrival->envelope.source,
                            .tag = arrival->envelope.tag,
                            .error = bytes > payload->bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
                            .bytes = min64(bytes, payload->bytes)};
}

ALWAYS_INLINE void fulfil(struct lane *lane, struct operation *receive,
                          const struct arrival *arrival)
{
    request_of(receive)->outcome = unload(arrival, &receive->payload);
    receive->message_bytes = arrival_bytes(arrival);
    if (unlikely(arrival->offer))
        transfer_accept(lane, arrival->link, receive, arrival->offer, arrival->carried);
    else
        operation_complete(receive);
}

static void fulfil_from_kept(struct lane *lane, struct operation *receive, struct message *message)
{
    struct arrival arrival = arrival_in_message(message);
    fulfil(lane, receive, &arrival);
    message_free(lane, message);
}

/* Returns false if no posted receive wants the message. */
ALWAYS_INLINE bool deliver(struct lane *lane, const struct arrival *arrival)
{
    struct posted_entry *posted = match_find_posted(&lane->posted, arrival->envelope);
    if (!posted)
        return false;
    if (unlikely(arrival->offer && !transfer_secure(arrival->link, arrival->offer))) {
        arrival_refund(arrival);
        return true;
    }
    match_remove(&lane->posted, &posted->entry);
    fulfil(lane, CONTAINER_OF(posted, struct operation, posted), arrival);
    return true;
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
            transfer_handle(lane, link, packet);
            ring_consume(&inbox->ring);
            peer_wake(link->peer); /* it may be waiting for room in its pipeline */
            continue;
        }
        struct arrival arrival = arrival_in_packet(link, packet);
        if (deliver(lane, &arrival))
            delivered = true;
        else if (delivered)
            return;
        else
            message_keep(lane, &arrival);
        ring_consume(&inbox->ring);
    }
}

static struct inbox *inbox_for(struct mailroom *mailroom, struct peer *sender)
{
    return &lane_link(CONTAINER_OF(mailroom, struct lane, mailroom), sender)->inbox;
}

const struct mail_handler receive_handler = {inbox_for, drain};

struct receiving {
    struct operation *operation;
    struct match_key pattern;
    struct message *message; /* for a matched receive */
};

ALWAYS_INLINE void post(void *argument)
{
    struct receiving *receiving = argument;
    struct operation *receive = receiving->operation;
    struct lane *lane = &lanes[receive->lane];
    struct message *message =
        match_is_empty(&lane->unexpected) ? NULL : message_find(lane, receiving->pattern, true);
    if (message) {
        fulfil_from_kept(lane, receive, message);
    } else {
        receive->stage = OPERATION_POSTED;
        match_post(&lane->posted, &receive->posted, receiving->pattern);
    }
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

struct request *p2p_start_receive(const struct payload *payload, const struct route *route)
{
    struct request *request = request_create(&receive_class, &route->comm->object);
    start(request, payload, route);
    return request;
}

/* The sender's next packet, if it comes before anything else needs attention. */
static inline const struct packet *await_packet(const struct lane *lane, const struct inbox *inbox)
{
    const struct packet *packet;
    for (int polls = wait_is_crowded ? 0 : DIRECT_POLLS; !(packet = inbox_packet(inbox)); polls--) {
        if (!polls || atomic_load_explicit(&progress_task_count, memory_order_relaxed) ||
            lane_has_news(lane))
            return inbox_packet(inbox);
        cpu_relax();
    }
    return packet;
}

/* With both queues empty, a message at the head of its sender's ring needs no request. */
static inline bool receive_directly(struct lane *lane, const struct payload *payload,
                                    const struct route *route, struct outcome *outcome)
{
    struct link *link = route->comm->peers[route->rank]->links[lane->number];
    if (!link || !link->inbox.channel || !match_is_empty(&lane->posted) ||
        !match_is_empty(&lane->unexpected))
        return false;
    const struct packet *packet = await_packet(lane, &link->inbox);
    if (!packet || packet->kind != PACKET_EAGER || packet->carried > payload->bytes ||
        !match_fits(route_pattern(route), packet->envelope))
        return false;
    struct arrival arrival = arrival_in_packet(link, packet);
    struct outcome received = unload(&arrival, payload);
    ring_consume(&link->inbox.ring);
    if (outcome)
        *outcome = received;
    return true;
}

int p2p_receive(const struct payload *payload, const struct route *route, struct outcome *outcome)
{
    struct lane *lane = lane_of(route->comm);
    struct thread *self = thread_self();
    if (likely(route->rank >= 0 && biased_lock_try_fast(&lane->lock, self))) {
        bool received = receive_directly(lane, payload, route, outcome);
        biased_lock_release_fast(&lane->lock, self);
        if (likely(received))
            return MPI_SUCCESS;
    }
    return request_await(p2p_start_receive(payload, route), outcome);
}

static void unpost(void *argument)
{
    struct request *request = argument;
    struct operation *receive = &request->operation;
    if (request_is_complete(request) || receive->stage != OPERATION_POSTED)
        return;
    match_remove(&lanes[receive->lane].posted, &receive->posted.entry);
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
