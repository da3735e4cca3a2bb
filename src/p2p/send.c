/* Starting a send: by the fast path if it can, else as an eager message, else as a rendezvous. */
#include "p2p/fast.h"
#include "p2p/rendezvous.h"

struct sending {
    const struct payload *payload;
    const struct route *route;
    struct operation *operation; /* for a rendezvous */
    bool sent, has_backlog;
};

static void send_within_budget(void *argument)
{
    struct sending *sending = argument;
    const struct route *route = sending->route;
    struct lane *lane = lane_of(route->comm);
    struct link *link = lane_link(lane, route->comm->peers[route->rank]);
    if (unlikely(!link->outbox.channel))
        link_open_outbox(lane, link);
    bool is_in_share = budget_charge(link, sending->payload->bytes);
    sending->sent = is_in_share || budget_borrow(link, sending->payload->bytes);
    /* --check takes the budget away for the sake of the program's own messages. */
    if (unlikely(!sending->sent) && settings.check && route->traffic == TRAFFIC_COLLECTIVE) {
        budget_overdraw(link, sending->payload->bytes);
        sending->sent = true;
    }
    if (sending->sent)
        sending->has_backlog =
            eager_send(lane, link, sending->payload,
                       is_in_share ? PACKET_EAGER : PACKET_EAGER_BORROWED, route_envelope(route));
}

static inline bool may_be_eager(const struct payload *payload, enum send_mode mode)
{
    return mode == SEND_STANDARD && payload->bytes <= settings.eager_limit;
}

/* True if that was the whole send. */
ALWAYS_INLINE bool send_at_once(const struct payload *payload, const struct route *route,
                                enum send_mode mode)
{
    if (unlikely(route->rank == MPI_PROC_NULL))
        return true;
    if (!may_be_eager(payload, mode))
        return false;
    if (likely(!payload->type && fast_send(payload->base, payload->bytes, route->comm, route->rank,
                                           route->tag, route->traffic)))
        return true;
    struct sending sending = {.payload = payload, .route = route};
    lane_run(lane_of(route->comm), send_within_budget, &sending);
    if (unlikely(sending.has_backlog))
        eager_relieve_backlog(context_lane(route->comm->context));
    return sending.sent;
}

bool send_if_eager(const struct payload *payload, const struct route *route)
{
    return send_at_once(payload, route, SEND_STANDARD);
}

static void send_rts(void *argument)
{
    const struct sending *sending = argument;
    const struct route *route = sending->route;
    struct lane *lane = lane_of(route->comm);
    rendezvous_send_rts(lane, lane_link(lane, route->comm->peers[route->rank]), sending->operation,
                        route_envelope(route));
}

static NOINLINE void start_rendezvous(struct request *request, const struct payload *payload,
                                      const struct route *route, enum send_mode mode)
{
    operation_begin(&request->operation, payload, route, true);
    request->operation.is_over_budget = may_be_eager(payload, mode);
    request->operation.mode = mode;
    struct sending sending = {payload, route, .operation = &request->operation};
    lane_run(lane_of(route->comm), send_rts, &sending);
}

void send_start(struct request *request, const struct payload *payload, const struct route *route,
                enum send_mode mode)
{
    if (send_at_once(payload, route, mode))
        request_complete(request);
    else
        start_rendezvous(request, payload, route, mode);
}

static void withdraw(void *argument)
{
    struct request *request = argument;
    struct operation *send = &request->operation;
    if (request_is_complete(request) || !rendezvous_withdraw(&lanes[send->lane], send))
        return;
    request->outcome.cancelled = true;
    operation_complete(send);
}

int send_cancel(struct request *request)
{
    lane_run(&lanes[request->operation.lane], withdraw, request);
    return MPI_SUCCESS;
}

struct request *p2p_start_send(const struct payload *payload, const struct route *route,
                               enum send_mode mode)
{
    static const struct request_class send_class = {
        .cancel = send_cancel, .is_operation = true, .is_plain = true};
    if (likely(send_at_once(payload, route, mode)))
        return &request_already_complete;
    struct request *request = request_create(&send_class, &route->comm->object);
    start_rendezvous(request, payload, route, mode);
    return request;
}
