/* Sending and receiving, for the entry points and for the layers above. Arguments are valid.
 * Operations keep what they need of the datatype, and may outlive the communicator. */
#ifndef HEARTH_P2P_P2P_H
#define HEARTH_P2P_P2P_H

#include "datatype/datatype.h"
#include "object/comm.h"
#include "p2p/request.h"

/* The memory that a message comes from or goes to. */
struct payload {
    void *base;
    int64_t bytes;
    struct datatype *type; /* NULL if the bytes are adjacent, starting at `base` */
};

static inline struct payload payload_of_bytes(const void *base, int64_t bytes)
{
    return (struct payload){(void *)base, bytes, NULL};
}

static inline struct payload payload_of(const void *base, int64_t count, struct datatype *type)
{
    if (likely(type->dense))
        return payload_of_bytes(address_plus(base, type->true_lb), count * type->size);
    return (struct payload){(void *)base, count * type->size, type};
}

/* The other end. `rank` may be MPI_PROC_NULL; a receive or probe may use the wildcards. Tags are
 * never negative. */
struct route {
    struct comm *comm;
    int rank, tag;
    enum traffic traffic;
};

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS };

/* The blocking forms return an error class. `outcome` may be NULL. */
int p2p_send(const struct payload *payload, const struct route *route, enum send_mode mode);
int p2p_receive(const struct payload *payload, const struct route *route, struct outcome *outcome);

/* May return request_already_complete. */
struct request *p2p_start_send(const struct payload *payload, const struct route *route,
                               enum send_mode mode);
struct request *p2p_start_receive(const struct payload *payload, const struct route *route);

/* Looks for a message without waiting or making progress. If `message` is not NULL, the message is
 * taken out of matching and must be received with p2p_start_matched_receive. */
bool p2p_probe(const struct route *route, struct outcome *outcome, struct message **message);
struct request *p2p_start_matched_receive(const struct payload *payload, struct message *message);

#endif
