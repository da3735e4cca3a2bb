/* Receives and probes. */
#include "api/message.h"
#include "api/status.h"
#include "p2p/fast.h"
#include "p2p/persistent.h"

ALWAYS_INLINE int api_recv(void *buf, int64_t count, struct datatype *datatype, int source, int tag,
                           struct comm *comm, MPI_Status *status)
{
    struct addressed message;
    struct outcome outcome;
    TRY(message_address(INCOMING, buf, count, datatype, source, tag, comm, &message));
    int error = p2p_receive(&message.payload, &message.route, status ? &outcome : NULL);
    status_fill(status, &outcome);
    return error;
}

ALWAYS_INLINE bool fast_path_irecv(void *buf, int64_t count, MPI_Datatype datatype, int source,
                                   int tag, MPI_Comm comm, MPI_Request *request)
{
    int64_t room = message_contiguous_bytes(buf, count, datatype);
    struct comm *found = message_fast_comm(source, tag, comm);
    if (unlikely(room <= 0 || !found || !request))
        return false;
    struct request *started = fast_start_receive(buf, room, found, source, tag, TRAFFIC_USER);
    if (likely(started))
        *request = handle_of(started);
    return started != NULL;
}

ALWAYS_INLINE int api_irecv(void *buf, int64_t count, struct datatype *datatype, int source,
                            int tag, struct comm *comm, struct request **request)
{
    struct addressed message;
    TRY(message_address(INCOMING, buf, count, datatype, source, tag, comm, &message));
    *request = p2p_start_receive(&message.payload, &message.route);
    return MPI_SUCCESS;
}

static int api_recv_init(void *buf, int64_t count, struct datatype *datatype, int source, int tag,
                         struct comm *comm, struct request **request)
{
    struct addressed message;
    TRY(message_address(INCOMING, buf, count, datatype, source, tag, comm, &message));
    *request = persistent_create(PERSISTENT_RECEIVE, &message.payload, &message.route);
    return MPI_SUCCESS;
}

static int api_mprobe(int source, int tag, struct comm *comm, struct message **message,
                      MPI_Status *status)
{
    struct route route;
    struct outcome outcome;
    TRY(message_route(INCOMING, source, tag, comm, &route));
    p2p_await_probe(&route, &outcome, message);
    status_fill(status, &outcome);
    return MPI_SUCCESS;
}

static int api_probe(int source, int tag, struct comm *comm, MPI_Status *status)
{
    return api_mprobe(source, tag, comm, NULL, status);
}

static int api_improbe(int source, int tag, struct comm *comm, int *flag, struct message **message,
                       MPI_Status *status)
{
    struct route route;
    struct outcome outcome;
    TRY(message_route(INCOMING, source, tag, comm, &route));
    *flag = p2p_probe(&route, &outcome, message);
    if (*flag)
        status_fill(status, &outcome);
    return MPI_SUCCESS;
}

static int api_iprobe(int source, int tag, struct comm *comm, int *flag, MPI_Status *status)
{
    return api_improbe(source, tag, comm, flag, NULL, status);
}

static int api_imrecv(void *buf, int64_t count, struct datatype *datatype, struct message **message,
                      struct request **request)
{
    if (handle_of(*message) == MPI_MESSAGE_NO_PROC)
        count = 0;
    struct payload payload;
    TRY(call_blame_if(message_payload(&buf_names, buf, count, datatype, &payload),
                      p2p_message_owner(*message)));
    *request = p2p_start_matched_receive(&payload, *message);
    *message = NULL;
    return MPI_SUCCESS;
}

static int api_mrecv(void *buf, int64_t count, struct datatype *datatype, struct message **message,
                     MPI_Status *status)
{
    struct request *request;
    struct outcome outcome;
    uint32_t owner = p2p_message_owner(*message);
    TRY(api_imrecv(buf, count, datatype, message, &request));
    int error = request_await(request, &outcome);
    status_fill(status, &outcome);
    return call_blame_if(error, owner);
}

#include "entries/receive.inc"
