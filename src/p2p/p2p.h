/* Sending and receiving, for the entry points and for the layers above. Arguments are valid.
 * Operations keep what they need of the datatype, and may outlive the communicator. */
#ifndef HEARTH_P2P_P2P_H
#define HEARTH_P2P_P2P_H

#include "object/comm.h"
#include "p2p/payload.h"
#include "p2p/quick.h"
#include "p2p/request.h"

/* The other end. `rank` may be MPI_PROC_NULL; a receive or probe may use the wildcards. Tags are
 * never negative. */
struct route {
    struct comm *comm;
    int rank, tag;
    enum traffic traffic;
};

struct message;

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS };

/* The general forms of the next two, which use quick.h where they can. */
struct request *p2p_start_any_send(const struct payload *payload, const struct route *route,
                                   enum send_mode mode);
struct request *p2p_start_any_receive(const struct payload *payload, const struct route *route);

/* May return request_already_complete. */
ALWAYS_INLINE struct request *p2p_start_send(const struct payload *payload,
                                             const struct route *route, enum send_mode mode)
{
    if (likely(!payload->type && mode == SEND_STANDARD && route->rank >= 0))
        return quick_start_send(payload->base, payload->bytes, route->comm, route->rank, route->tag,
                                route->traffic);
    /* Copies, so that the caller's need no address and can stay in registers. */
    struct payload any_payload = *payload;
    struct route any_route = *route;
    return p2p_start_any_send(&any_payload, &any_route, mode);
}

ALWAYS_INLINE struct request *p2p_start_receive(const struct payload *payload,
                                                const struct route *route)
{
    if (likely(!payload->type && route->rank != MPI_PROC_NULL))
        return quick_start_receive(payload->base, payload->bytes, route->comm, route->rank,
                                   route->tag, route->traffic);
    struct payload any_payload = *payload;
    struct route any_route = *route;
    return p2p_start_any_receive(&any_payload, &any_route);
}

/* The blocking forms return an error class. `outcome` may be NULL. */
ALWAYS_INLINE int p2p_send(const struct payload *payload, const struct route *route,
                           enum send_mode mode)
{
    struct request *request = p2p_start_send(payload, route, mode);
    return likely(request == &request_already_complete) ? MPI_SUCCESS
                                                        : request_await(request, NULL);
}

ALWAYS_INLINE int p2p_receive(const struct payload *payload, const struct route *route,
                              struct outcome *outcome)
{
    if (unlikely(payload->type || route->rank < 0))
        return request_await(p2p_start_receive(payload, route), outcome);
    struct quick_result result = quick_receive(payload->base, payload->bytes, route->comm,
                                               route->rank, route->tag, route->traffic);
    if (unlikely(result.pending))
        return request_await(result.pending, outcome);
    if (outcome)
        *outcome =
            (struct outcome){.source = route->rank, .tag = result.tag, .bytes = result.bytes};
    return MPI_SUCCESS;
}

/* Sends and receives at once. With `replace`, the two payloads are the same memory. */
int p2p_exchange(const struct payload *outgoing, const struct route *to,
                 const struct payload *incoming, const struct route *from, bool replace,
                 struct outcome *outcome);
int p2p_start_exchange(const struct payload *outgoing, const struct route *to,
                       const struct payload *incoming, const struct route *from, bool replace,
                       struct request **request);

/* Looks for a message without waiting or making progress. If `message` is not NULL, the message is
 * taken out of matching and must be received with p2p_start_matched_receive. */
bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message);
struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message);

/* The index of the communicator that a matched message came on. */
uint32_t p2p_message_owner(const struct message *message);

#endif
