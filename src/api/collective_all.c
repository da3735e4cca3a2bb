/* Barrier, allgather and alltoall. */
#include "api/collective.h"

#include <stdlib.h>

ALWAYS_INLINE int barrier(struct comm *comm, struct form form)
{
    struct collective call;
    collective_init(&call, COLL_BARRIER, comm);
    return submit(&call, form);
}

ALWAYS_INLINE int describe_allgather(struct collective *call, const struct side *send,
                                     const struct side *receive)
{
    const struct comm *comm = call->comm;
    TRY(describe_blocks(&recv_names, receive, comm->peer_count, &call->receive));
    if (call->in_place)
        call->send.first = block_at(&call->receive, comm->rank);
    else
        TRY(describe_block(&send_names, send, &call->send));
    call->bytes = receive->is_listed ? blocks_longest(&call->receive) : call->send.first.bytes;
    return MPI_SUCCESS;
}

/* One comparison for the two usual ways to share a buffer: the rank sends from the start of
 * `recvbuf`, or from its own block there. */
ALWAYS_INLINE bool may_send_from_result(const struct collective *call, const struct side *receive)
{
    if (call->in_place || comm_is_inter(call->comm))
        return false;
    uintptr_t start = (uintptr_t)(receive->is_listed ? receive->buffer : call->receive.first.base);
    return (uintptr_t)call->send.first.base - start <=
           (uintptr_t)block_at(&call->receive, call->comm->rank).base - start;
}

/* What a rank sends may lie where another's block arrives. Where the ABI forgives that, it moves to
 * its own block first. */
static int settle_aliased_allgather(struct collective *call, struct form form)
{
    const struct comm *comm = call->comm;
    bool is_in_the_way = false;
    for (int i = 0; i < comm->size; i++) {
        struct payload block = block_at(&call->receive, i);
        is_in_the_way |= i != comm->rank && blocks_alias(&call->send.first, &block);
    }
    if (!is_in_the_way)
        return MPI_SUCCESS;
    struct payload own = block_at(&call->receive, comm->rank), copy;
    if (form.kind == FORM_PERSISTENT || own.bytes != call->send.first.bytes ||
        !slip_is_forgiven(SLIP_ALIASED_BUFFERS))
        return buffers_alias();
    TRY(payload_duplicate(&call->send.first, &copy));
    payload_copy(&own, &copy);
    free(copy.base);
    call->send.first = own;
    call->in_place = true;
    return MPI_SUCCESS;
}

static COLD int allgather_in_one_buffer(struct collective *call, struct form form)
{
    return submit_move(call, settle_aliased_allgather(call, form), form);
}

ALWAYS_INLINE int allgather(struct side send, struct side receive, struct comm *comm,
                            struct form form)
{
    struct collective call;
    struct list_room room;
    offer_room(&receive, &room, form);
    collective_init(&call, COLL_ALLGATHER, comm);
    call.in_place = is_in_place(comm, send.buffer);
    int error = describe_allgather(&call, &send, &receive);
    if (!error && unlikely(may_send_from_result(&call, &receive)))
        return allgather_in_one_buffer(&call, form);
    return submit_described(&call, error, form);
}

ALWAYS_INLINE int describe_alltoall(struct collective *call, const struct side *send,
                                    const struct side *receive)
{
    TRY(describe_blocks(&recv_names, receive, call->comm->peer_count, &call->receive));
    if (call->in_place)
        call->send = call->receive;
    else
        TRY(describe_blocks(&send_names, send, call->comm->peer_count, &call->send));
    call->bytes = call->send.first.bytes;
    return MPI_SUCCESS;
}

/* For a blocking call with one buffer for both sides. It cannot become one in place, since the two
 * sides' blocks may differ, and other ranks may have two buffers. */
static int alltoall_from_copy(struct collective *call)
{
    if (own_blocks_alias(call))
        slip_is_forgiven(SLIP_ALIASED_BUFFERS);
    int64_t bytes = 0;
    for (int i = 0; i < call->comm->peer_count; i++)
        bytes += block_at(&call->send, i).bytes;
    char *copy = malloc(bytes + 1), *next = copy;
    if (!copy) {
        collective_discard(call);
        return fail(MPI_ERR_NO_MEM, "there is no memory for a copy of sendbuf; pass MPI_IN_PLACE");
    }
    for (int i = 0; i < call->comm->peer_count; i++) {
        struct payload from = block_at(&call->send, i), to = payload_of_bytes(next, from.bytes);
        payload_copy(&to, &from);
        if (call->send.list)
            call->send.list[i] = to;
        next += from.bytes;
    }
    if (!call->send.list)
        call->send =
            (struct blocks){.first = payload_of_bytes(copy, call->bytes), .stride = call->bytes};
    int error = submit(call, blocking());
    free(copy);
    return error;
}

static COLD int alltoall_in_one_buffer(struct collective *call, bool has_types, struct form form)
{
    if (form.kind == FORM_BLOCKING && !has_types && !call->in_place &&
        own_abi.forgives[SLIP_ALIASED_BUFFERS])
        return alltoall_from_copy(call);
    return submit_move(call, MPI_SUCCESS, form);
}

ALWAYS_INLINE int alltoall(struct side send, struct side receive, struct comm *comm,
                           struct form form)
{
    struct collective call;
    struct list_room send_room, receive_room;
    offer_room(&send, &send_room, form);
    offer_room(&receive, &receive_room, form);
    collective_init(&call, receive.is_listed ? COLL_ALLTOALLV : COLL_ALLTOALL, comm);
    call.in_place = is_in_place(comm, send.buffer);
    int error = describe_alltoall(&call, &send, &receive);
    if (!error && unlikely(send.buffer == receive.buffer))
        return alltoall_in_one_buffer(&call, send.has_types, form);
    return submit_described(&call, error, form);
}

static int api_barrier(struct comm *comm)
{
    return barrier(comm, blocking());
}

static int api_ibarrier(struct comm *comm, struct request **request)
{
    return barrier(comm, nonblocking(request));
}

static int api_barrier_init(struct comm *comm, struct info *info, struct request **request)
{
    return barrier(comm, persistent(info, request));
}

static int api_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                         void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                         struct comm *comm)
{
    return allgather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                     comm, blocking());
}

static int api_iallgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                          void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                          struct comm *comm, struct request **request)
{
    return allgather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                     comm, nonblocking(request));
}

static int api_allgather_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                              void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                              struct comm *comm, struct info *info, struct request **request)
{
    return allgather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                     comm, persistent(info, request));
}

static int api_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                          void *recvbuf, struct counts recvcounts, struct counts displs,
                          struct datatype *recvtype, struct comm *comm)
{
    return allgather(regular(sendbuf, sendcount, sendtype),
                     listed(recvbuf, recvcounts, displs, recvtype), comm, blocking());
}

static int api_iallgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                           void *recvbuf, struct counts recvcounts, struct counts displs,
                           struct datatype *recvtype, struct comm *comm, struct request **request)
{
    return allgather(regular(sendbuf, sendcount, sendtype),
                     listed(recvbuf, recvcounts, displs, recvtype), comm, nonblocking(request));
}

static int api_allgatherv_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                               void *recvbuf, struct counts recvcounts, struct counts displs,
                               struct datatype *recvtype, struct comm *comm, struct info *info,
                               struct request **request)
{
    return allgather(regular(sendbuf, sendcount, sendtype),
                     listed(recvbuf, recvcounts, displs, recvtype), comm,
                     persistent(info, request));
}

static int api_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                        void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                        struct comm *comm)
{
    return alltoall(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                    comm, blocking());
}

static int api_ialltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                         void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                         struct comm *comm, struct request **request)
{
    return alltoall(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                    comm, nonblocking(request));
}

static int api_alltoall_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                             void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                             struct comm *comm, struct info *info, struct request **request)
{
    return alltoall(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                    comm, persistent(info, request));
}

ALWAYS_INLINE int api_alltoallv(const void *sendbuf, struct counts sendcounts,
                                struct counts sdispls, struct datatype *sendtype, void *recvbuf,
                                struct counts recvcounts, struct counts rdispls,
                                struct datatype *recvtype, struct comm *comm)
{
    return alltoall(listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm, blocking());
}

static int api_ialltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                          struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                          struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                          struct request **request)
{
    return alltoall(listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm, nonblocking(request));
}

static int api_alltoallv_init(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                              struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                              struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                              struct info *info, struct request **request)
{
    return alltoall(listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm,
                    persistent(info, request));
}

static int api_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                         const MPI_Datatype sendtypes[], void *recvbuf, struct counts recvcounts,
                         struct counts rdispls, const MPI_Datatype recvtypes[], struct comm *comm)
{
    return alltoall(typed(sendbuf, sendcounts, sdispls, sendtypes),
                    typed(recvbuf, recvcounts, rdispls, recvtypes), comm, blocking());
}

static int api_ialltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                          const MPI_Datatype sendtypes[], void *recvbuf, struct counts recvcounts,
                          struct counts rdispls, const MPI_Datatype recvtypes[], struct comm *comm,
                          struct request **request)
{
    return alltoall(typed(sendbuf, sendcounts, sdispls, sendtypes),
                    typed(recvbuf, recvcounts, rdispls, recvtypes), comm, nonblocking(request));
}

static int api_alltoallw_init(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                              const MPI_Datatype sendtypes[], void *recvbuf,
                              struct counts recvcounts, struct counts rdispls,
                              const MPI_Datatype recvtypes[], struct comm *comm, struct info *info,
                              struct request **request)
{
    return alltoall(typed(sendbuf, sendcounts, sdispls, sendtypes),
                    typed(recvbuf, recvcounts, rdispls, recvtypes), comm,
                    persistent(info, request));
}

#include "entries/collective_all.inc"
