/* What the files of the message engine call in each other. */
#ifndef HEARTH_P2P_ENGINE_H
#define HEARTH_P2P_ENGINE_H

#include "p2p/link.h"
#include "p2p/progress.h"

static inline struct match_key route_envelope(const struct route *route)
{
    return (struct match_key){route->comm->context + route->traffic, route->comm->rank, route->tag};
}

static inline struct match_key route_pattern(const struct route *route)
{
    return (struct match_key){route->comm->context + route->traffic, route->rank, route->tag};
}

static inline struct request *request_of(struct operation *operation)
{
    return CONTAINER_OF(operation, struct request, operation);
}

static inline void operation_begin(struct operation *operation, const struct payload *payload,
                                   const struct route *route, bool is_send)
{
    operation->payload = payload_retain(payload);
    operation->lane = context_lane(route->comm->context);
    operation->is_send = is_send;
    operation->rank = route->rank;
    operation->tag = route->tag;
}

static inline void operation_complete(struct operation *operation)
{
    payload_release(&operation->payload);
    request_complete(request_of(operation));
}

/* Start an operation in an active request of the caller's. */
void send_start(struct request *request, const struct payload *payload, const struct route *route,
                enum send_mode mode);
void receive_start(struct request *request, const struct payload *payload,
                   const struct route *route);

extern const struct request_class receive_class HIDDEN;

/* The parts of a request class. */
int send_cancel(struct request *request);
int receive_cancel(struct request *request);
int receive_report(struct request *request);

/* Under the lane's lock from here on. */

extern const struct mail_handler receive_handler HIDDEN;

/* Sends the OFFER for a send that is not eager. */
void transfer_offer(struct lane *lane, struct link *link, struct operation *send,
                    struct match_key envelope);
/* True if the offer was withdrawn before any receive took it. */
bool transfer_withdraw(struct lane *lane, struct operation *send);

/* A receiver first secures an offer, which fails if the sender has withdrawn it. */
bool transfer_secure(struct link *link, const struct offer *offer);
bool transfer_is_withdrawn(struct link *link, const struct offer *offer);
/* The receive's outcome is filled in. The caller goes on to write and count the `carried` bytes. */
void transfer_accept(struct lane *lane, struct link *link, struct operation *receive,
                     const struct offer *offer, int64_t carried);

/* Returns true if that completed the operation, which must then not be touched. */
bool transfer_count_bytes(struct lane *lane, struct operation *operation, int64_t bytes);

/* Handles a packet of a transfer that is under way. */
void transfer_handle(struct lane *lane, struct link *link, const struct packet *packet);
/* For a lane whose `transfers_left_at` is set. Ask before handling packets, which can take long. */
bool transfer_is_overdue(const struct lane *lane);
/* Advances a few transfers, or all. Returns true if any moved. */
bool transfer_advance(struct lane *lane, bool all, bool were_overdue);

/* These need no lock. */
extern _Atomic unsigned progress_task_count HIDDEN;

static inline bool progress_has_tasks(void)
{
    return atomic_load_explicit(&progress_task_count, memory_order_relaxed) != 0;
}

static inline bool lane_has_news(const struct lane *lane)
{
    return mailroom_has_news(&lane->mailroom) || counter_read(&lane->transfer_count);
}

#endif
