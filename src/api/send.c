/* Sends in every mode. A ready send is a standard one. */
#include "api/message.h"
#include "p2p/buffered.h"
#include "p2p/fast.h"
#include "p2p/persistent.h"

ALWAYS_INLINE int send_now(enum send_mode mode, const void *buf, int64_t count,
                           struct datatype *datatype, int dest, int tag, struct comm *comm)
{
    struct addressed message;
    TRY(message_address(OUTGOING, buf, count, datatype, dest, tag, comm, &message));
    return p2p_send(&message.payload, &message.route, mode);
}

ALWAYS_INLINE int start_send(enum send_mode mode, const void *buf, int64_t count,
                             struct datatype *datatype, int dest, int tag, struct comm *comm,
                             struct request **request)
{
    struct addressed message;
    TRY(message_address(OUTGOING, buf, count, datatype, dest, tag, comm, &message));
    *request = p2p_start_send(&message.payload, &message.route, mode);
    return MPI_SUCCESS;
}

static int prepare_send(enum persistent_kind kind, const void *buf, int64_t count,
                        struct datatype *datatype, int dest, int tag, struct comm *comm,
                        struct request **request)
{
    struct addressed message;
    TRY(message_address(OUTGOING, buf, count, datatype, dest, tag, comm, &message));
    *request = persistent_create(kind, &message.payload, &message.route);
    return MPI_SUCCESS;
}

ALWAYS_INLINE bool fast_path_send(const void *buf, int64_t count, MPI_Datatype datatype, int dest,
                                  int tag, MPI_Comm comm)
{
    int64_t bytes = message_contiguous_bytes(buf, count, datatype);
    if (bytes <= 0)
        return false;
    struct comm *found = message_fast_comm(dest, tag, comm);
    return found && fast_send(buf, bytes, found, dest, tag, TRAFFIC_USER);
}

ALWAYS_INLINE int api_send(const void *buf, int64_t count, struct datatype *datatype, int dest,
                           int tag, struct comm *comm)
{
    return send_now(SEND_STANDARD, buf, count, datatype, dest, tag, comm);
}

static int api_rsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                     struct comm *comm)
{
    return send_now(SEND_STANDARD, buf, count, datatype, dest, tag, comm);
}

static int api_ssend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                     struct comm *comm)
{
    return send_now(SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm);
}

static int api_bsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                     struct comm *comm)
{
    struct addressed message;
    TRY(message_address(OUTGOING, buf, count, datatype, dest, tag, comm, &message));
    return buffered_send(&message.payload, &message.route);
}

ALWAYS_INLINE bool fast_path_isend(const void *buf, int64_t count, MPI_Datatype datatype, int dest,
                                   int tag, MPI_Comm comm, MPI_Request *request)
{
    if (unlikely(!request) || !fast_path_send(buf, count, datatype, dest, tag, comm))
        return false;
    *request = handle_of(&request_already_complete);
    return true;
}

ALWAYS_INLINE int api_isend(const void *buf, int64_t count, struct datatype *datatype, int dest,
                            int tag, struct comm *comm, struct request **request)
{
    return start_send(SEND_STANDARD, buf, count, datatype, dest, tag, comm, request);
}

static int api_irsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                      struct comm *comm, struct request **request)
{
    return start_send(SEND_STANDARD, buf, count, datatype, dest, tag, comm, request);
}

static int api_issend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                      struct comm *comm, struct request **request)
{
    return start_send(SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm, request);
}

static int api_ibsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                      struct comm *comm, struct request **request)
{
    TRY(api_bsend(buf, count, datatype, dest, tag, comm));
    *request = &request_already_complete;
    return MPI_SUCCESS;
}

static int api_send_init(const void *buf, int64_t count, struct datatype *datatype, int dest,
                         int tag, struct comm *comm, struct request **request)
{
    return prepare_send(PERSISTENT_SEND, buf, count, datatype, dest, tag, comm, request);
}

static int api_rsend_init(const void *buf, int64_t count, struct datatype *datatype, int dest,
                          int tag, struct comm *comm, struct request **request)
{
    return prepare_send(PERSISTENT_SEND, buf, count, datatype, dest, tag, comm, request);
}

static int api_ssend_init(const void *buf, int64_t count, struct datatype *datatype, int dest,
                          int tag, struct comm *comm, struct request **request)
{
    return prepare_send(PERSISTENT_SYNCHRONOUS_SEND, buf, count, datatype, dest, tag, comm,
                        request);
}

static int api_bsend_init(const void *buf, int64_t count, struct datatype *datatype, int dest,
                          int tag, struct comm *comm, struct request **request)
{
    return prepare_send(PERSISTENT_BUFFERED_SEND, buf, count, datatype, dest, tag, comm, request);
}

#include "entries/send.inc"
