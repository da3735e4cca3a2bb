/* Sending and receiving, for the entry points and for the layers above. Arguments are valid.
 * Operations keep what they need of the datatype, and may outlive the communicator. */
#ifndef HEARTH_P2P_P2P_H
#define HEARTH_P2P_P2P_H

#include "object/comm.h"
#include "p2p/payload.h"
#include "p2p/request.h"

/* The other end. `rank` may be MPI_PROC_NULL; a receive or probe may use the wildcards. Tags are
 * never negative. */
struct route {
    struct comm *comm;
    int rank, tag;
    enum traffic traffic;
};

/* What a matched probe gives: the request that will receive it, under another kind of handle. */
struct message {
    struct request receive;
};

/* The last two are rendezvous in which one end has many others under way, so the other end copies.
 */
enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_TO_BUSY_RECEIVER, SEND_FROM_BUSY_SENDER };

/* May return request_already_complete. */
struct request *p2p_start_send(const struct payload *payload, const struct route *route,
                               enum send_mode mode);
struct request *p2p_start_receive(const struct payload *payload, const struct route *route);

/* The blocking forms return an error class. `outcome` may be NULL. */
ALWAYS_INLINE int p2p_send(const struct payload *payload, const struct route *route,
                           enum send_mode mode)
{
    struct request *request = p2p_start_send(payload, route, mode);
    return likely(request == &request_already_complete) ? MPI_SUCCESS
                                                        : request_await(request, NULL);
}

int p2p_receive(const struct payload *payload, const struct route *route, struct outcome *outcome);

/* Sends and receives at once. With `replace`, the two payloads are the same memory. */
int p2p_exchange(const struct payload *outgoing, const struct route *to,
                 const struct payload *incoming, const struct route *from, bool replace,
                 struct outcome *outcome);
int p2p_start_exchange(const struct payload *outgoing, const struct route *to,
                       const struct payload *incoming, const struct route *from, bool replace,
                       struct request **request);

/* Makes progress and looks for a message, but does not wait. If `message` is not NULL, the message
 * is taken out of matching and must be received with p2p_start_matched_receive. */
bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message);
/* The same, but it waits for one. */
void p2p_await_probe(const struct route *route, struct outcome *outcome, struct message **message);
struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message);

/* For a communicator that the program frees: once nothing holds it any more, its unread eager
 * messages are dropped, so that they stop counting against the budget. */
void p2p_abandon_messages(struct comm *comm);

/* The index of the communicator that a matched message came on. */
static inline uint32_t p2p_message_owner(const struct message *message)
{
    return message->receive.owner;
}

#endif
