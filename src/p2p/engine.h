/* What the files of the message engine call in each other. */
#ifndef HEARTH_P2P_ENGINE_H
#define HEARTH_P2P_ENGINE_H

#include "p2p/link.h"
#include "p2p/progress.h"

#define OUTCOME_PROC_NULL ((struct outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG})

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

/* A standard send, if it can be complete on return. Otherwise returns false and sends nothing. */
bool send_if_eager(const struct payload *payload, const struct route *route);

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

extern const struct poll_handler receive_handler HIDDEN;

/* Gives a receive a message that has been taken out of the unexpected queue. */
void receive_unexpected(struct lane *lane, struct operation *receive,
                        struct unexpected_message *message);

/* These need no lock. */
trimmer lanes_trim;

extern _Atomic unsigned progress_task_count HIDDEN;

static inline bool progress_has_tasks(void)
{
    return atomic_load_explicit(&progress_task_count, memory_order_relaxed) != 0;
}

static inline bool lane_has_news(const struct lane *lane)
{
    return poll_set_has_news(&lane->poll_set) || counter_read(&lane->transfer_count);
}

#endif
