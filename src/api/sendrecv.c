/* A send and a receive in one call. */
#include "api/message.h"
#include "api/status.h"

struct two_way {
    struct addressed out, in;
    bool replace;
};

/* Starts the exchange if there is a `request` to put it in, and otherwise carries it out. */
static int exchange(const struct two_way *call, struct request **request, MPI_Status *status)
{
    const struct addressed *out = &call->out, *in = &call->in;
    if (request)
        return p2p_start_exchange(&out->payload, &out->route, &in->payload, &in->route,
                                  call->replace, request);
    struct outcome outcome = OUTCOME_EMPTY;
    int error =
        p2p_exchange(&out->payload, &out->route, &in->payload, &in->route, call->replace, &outcome);
    status_fill(status, &outcome);
    return error;
}

static int api_sendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest,
                        int sendtag, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                        int source, int recvtag, struct comm *comm, MPI_Status *status)
{
    struct two_way call = {.replace = false};
    TRY(message_address_as(&send_names, OUTGOING, sendbuf, sendcount, sendtype, dest, sendtag, comm,
                           &call.out));
    TRY(message_address_as(&recv_names, INCOMING, recvbuf, recvcount, recvtype, source, recvtag,
                           comm, &call.in));
    return exchange(&call, NULL, status);
}

static int api_isendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                         int dest, int sendtag, void *recvbuf, int64_t recvcount,
                         struct datatype *recvtype, int source, int recvtag, struct comm *comm,
                         struct request **request)
{
    struct two_way call = {.replace = false};
    TRY(message_address_as(&send_names, OUTGOING, sendbuf, sendcount, sendtype, dest, sendtag, comm,
                           &call.out));
    TRY(message_address_as(&recv_names, INCOMING, recvbuf, recvcount, recvtype, source, recvtag,
                           comm, &call.in));
    return exchange(&call, request, NULL);
}

static int api_sendrecv_replace(void *buf, int64_t count, struct datatype *datatype, int dest,
                                int sendtag, int source, int recvtag, struct comm *comm,
                                MPI_Status *status)
{
    struct two_way call = {.replace = true};
    TRY(message_address(OUTGOING, buf, count, datatype, dest, sendtag, comm, &call.out));
    TRY(message_address(INCOMING, buf, count, datatype, source, recvtag, comm, &call.in));
    return exchange(&call, NULL, status);
}

static int api_isendrecv_replace(void *buf, int64_t count, struct datatype *datatype, int dest,
                                 int sendtag, int source, int recvtag, struct comm *comm,
                                 struct request **request)
{
    struct two_way call = {.replace = true};
    TRY(message_address(OUTGOING, buf, count, datatype, dest, sendtag, comm, &call.out));
    TRY(message_address(INCOMING, buf, count, datatype, source, recvtag, comm, &call.in));
    return exchange(&call, request, NULL);
}

#include "entries/sendrecv.inc"
