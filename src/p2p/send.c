#include "base/settings.h"
#include "p2p/engine.h"

struct sending {
    const struct payload *payload;
    const struct route *route;
    struct operation *operation; /* for a rendezvous */
    bool sent;
};

static inline struct link *link_for(struct lane *lane, const struct route *route)
{
    return lane_link(lane, route->comm->peers[route->rank]);
}

ALWAYS_INLINE void post_eager(void *argument)
{
    struct sending *sending = argument;
    struct lane *lane = lane_of(sending->route->comm);
    struct link *link = link_for(lane, sending->route);
    struct outbox *outbox = link_outbox(lane, link);
    int64_t bytes = sending->payload->bytes;
    if (unlikely(!outbox_charge(outbox, packet_charge(bytes))))
        return;
    struct packet *packet = outbox_packet(outbox);
    if (bytes <= INLINE_BYTES)
        payload_read(sending->payload, 0, packet->data, bytes);
    else
        link_load_cell(lane, link, sending->payload, 0, bytes);
    packet_seal_eager(packet, route_envelope(sending->route), bytes);
    outbox_send(outbox);
    counter_add(&lane->bytes_moved[STATISTIC_EAGER_BYTES], bytes);
    sending->sent = true;
}

/* True if that was the whole send. */
ALWAYS_INLINE bool send_at_once(const struct payload *payload, const struct route *route,
                                enum send_mode mode)
{
    if (unlikely(route->rank == MPI_PROC_NULL))
        return true;
    if (mode != SEND_STANDARD || payload->bytes > settings.eager_limit)
        return false;
    struct sending sending = {payload, route, NULL, false};
    lane_run(lane_of(route->comm), post_eager, &sending);
    return sending.sent;
}

static void post_offer(void *argument)
{
    struct sending *sending = argument;
    struct lane *lane = lane_of(sending->route->comm);
    transfer_offer(lane, link_for(lane, sending->route), sending->operation,
                   route_envelope(sending->route));
}

static void start_rendezvous(struct request *request, const struct payload *payload,
                             const struct route *route)
{
    operation_begin(&request->operation, payload, route, true);
    struct sending sending = {payload, route, &request->operation, false};
    lane_run(lane_of(route->comm), post_offer, &sending);
}

void send_start(struct request *request, const struct payload *payload, const struct route *route,
                enum send_mode mode)
{
    if (send_at_once(payload, route, mode))
        request_complete(request);
    else
        start_rendezvous(request, payload, route);
}

static void withdraw(void *argument)
{
    struct request *request = argument;
    struct operation *send = &request->operation;
    if (request_is_complete(request) || !transfer_withdraw(&lanes[send->lane], send))
        return;
    request->outcome.cancelled = true;
    operation_complete(send);
}

int send_cancel(struct request *request)
{
    lane_run(&lanes[request->operation.lane], withdraw, request);
    return MPI_SUCCESS;
}

static NOINLINE struct request *create_rendezvous(const struct payload *payload,
                                                  const struct route *route)
{
    static const struct request_class send_class = {.cancel = send_cancel, .is_operation = true};
    struct request *request = request_create(&send_class, &route->comm->object);
    start_rendezvous(request, payload, route);
    return request;
}

struct request *p2p_start_any_send(const struct payload *payload, const struct route *route,
                                   enum send_mode mode)
{
    return likely(send_at_once(payload, route, mode)) ? &request_already_complete
                                                      : create_rendezvous(payload, route);
}
