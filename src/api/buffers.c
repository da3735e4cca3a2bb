/* The buffers for buffered sends: the process's, a communicator's and a session's. */
#include "api/call.h"
#include "object/session.h"
#include "p2p/buffered.h"

static int api_buffer_attach(void *buffer, int64_t size)
{
    return buffered_attach(&buffered_process_holder, buffer, size);
}

static int api_buffer_detach(void *buffer_addr, int64_t *size)
{
    return buffered_detach(&buffered_process_holder, buffer_addr, size);
}

static int api_buffer_flush(void)
{
    return request_await(buffered_start_flush(&buffered_process_holder, NULL), NULL);
}

static int api_buffer_iflush(struct request **request)
{
    *request = buffered_start_flush(&buffered_process_holder, NULL);
    return MPI_SUCCESS;
}

static int api_comm_attach_buffer(struct comm *comm, void *buffer, int64_t size)
{
    return buffered_attach(&comm->extensions[COMM_SEND_BUFFER], buffer, size);
}

static int api_comm_detach_buffer(struct comm *comm, void *buffer_addr, int64_t *size)
{
    return buffered_detach(&comm->extensions[COMM_SEND_BUFFER], buffer_addr, size);
}

static int api_comm_flush_buffer(struct comm *comm)
{
    return request_await(buffered_start_flush(&comm->extensions[COMM_SEND_BUFFER], &comm->object),
                         NULL);
}

static int api_comm_iflush_buffer(struct comm *comm, struct request **request)
{
    *request = buffered_start_flush(&comm->extensions[COMM_SEND_BUFFER], &comm->object);
    return MPI_SUCCESS;
}

static int api_session_attach_buffer(struct session *session, void *buffer, int64_t size)
{
    return buffered_attach(&session->send_buffer, buffer, size);
}

static int api_session_detach_buffer(struct session *session, void *buffer_addr, int64_t *size)
{
    return buffered_detach(&session->send_buffer, buffer_addr, size);
}

static int api_session_flush_buffer(struct session *session)
{
    return request_await(buffered_start_flush(&session->send_buffer, &session->object), NULL);
}

static int api_session_iflush_buffer(struct session *session, struct request **request)
{
    *request = buffered_start_flush(&session->send_buffer, &session->object);
    return MPI_SUCCESS;
}

#include "entries/buffers.inc"
