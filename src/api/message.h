/* From a point-to-point call's arguments to the payload and route that the engine takes. */
#ifndef HEARTH_API_MESSAGE_H
#define HEARTH_API_MESSAGE_H

#include "api/arguments.h"
#include "p2p/p2p.h"

enum message_direction { OUTGOING, INCOMING };

COLD void message_explain_tag(enum message_direction direction, int tag);
COLD void message_explain_rank(enum message_direction direction, int rank, const struct comm *comm);

ALWAYS_INLINE int message_route(enum message_direction direction, int rank, int tag,
                                struct comm *comm, struct route *route)
{
    *route = (struct route){comm, rank, tag, TRAFFIC_USER};
    if (unlikely(tag < 0) && (direction == OUTGOING || tag != MPI_ANY_TAG)) {
        message_explain_tag(direction, tag);
        return MPI_ERR_TAG;
    }
    if (unlikely((unsigned)rank >= (unsigned)comm->peer_count) && rank != MPI_PROC_NULL &&
        (direction == OUTGOING || rank != MPI_ANY_SOURCE)) {
        message_explain_rank(direction, rank, comm);
        return MPI_ERR_RANK;
    }
    return MPI_SUCCESS;
}

/* Programs pass MPI_DATATYPE_NULL for an empty message, as MPICH allows. */
ALWAYS_INLINE int message_payload(const struct data_names *names, const void *buf, int64_t count,
                                  struct datatype *type, struct payload *payload)
{
    if (unlikely(!type) && count == 0) {
        *payload = payload_of_bytes(buf, 0);
        return MPI_SUCCESS;
    }
    TRY(check_data(names, buf, count, type));
    *payload = payload_of(buf, count, type);
    return MPI_SUCCESS;
}

/* For a fast path: the length of a message of contiguous bytes at `buf`; at most 0 for others. */
ALWAYS_INLINE int64_t message_contiguous_bytes(const void *buf, int64_t count, MPI_Datatype handle)
{
    return likely(is_address(buf)) ? contiguous_bytes(count, contiguous_size_by_object(handle)) : 0;
}

/* Likewise: the communicator, if it is valid and neither rank nor tag is special or wrong. */
ALWAYS_INLINE struct comm *message_fast_comm(int rank, int tag, MPI_Comm handle)
{
    struct comm *comm = handle_object(handle, OBJECT_COMM);
    return likely(comm && (unsigned)rank < (unsigned)comm->peer_count && tag >= 0) ? comm : NULL;
}

struct addressed {
    struct payload payload;
    struct route route;
};

ALWAYS_INLINE int message_address_as(const struct data_names *names,
                                     enum message_direction direction, const void *buf,
                                     int64_t count, struct datatype *type, int rank, int tag,
                                     struct comm *comm, struct addressed *message)
{
    /* Nothing is read or written at the edge of a grid, so programs pass any buffer there. */
    TRY(message_payload(names, buf, unlikely(rank == MPI_PROC_NULL) ? 0 : count, type,
                        &message->payload));
    return message_route(direction, rank, tag, comm, &message->route);
}

ALWAYS_INLINE int message_address(enum message_direction direction, const void *buf, int64_t count,
                                  struct datatype *type, int rank, int tag, struct comm *comm,
                                  struct addressed *message)
{
    return message_address_as(&buf_names, direction, buf, count, type, rank, tag, comm, message);
}

#endif
