/* Barrier, allgather and alltoall. */
#include "api/collective.h"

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

ALWAYS_INLINE int allgather(struct side send, struct side receive, struct comm *comm,
                            struct form form)
{
    struct collective call;
    struct list_room room;
    offer_room(&receive, &room, form);
    collective_init(&call, COLL_ALLGATHER, comm);
    call.in_place = is_in_place(comm, send.buffer);
    return submit_move(&call, describe_allgather(&call, &send, &receive), form);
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

ALWAYS_INLINE int alltoall(struct side send, struct side receive, struct comm *comm,
                           struct form form)
{
    struct collective call;
    struct list_room send_room, receive_room;
    offer_room(&send, &send_room, form);
    offer_room(&receive, &receive_room, form);
    collective_init(&call, receive.is_listed ? COLL_ALLTOALLV : COLL_ALLTOALL, comm);
    call.in_place = is_in_place(comm, send.buffer);
    return submit_move(&call, describe_alltoall(&call, &send, &receive), form);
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

static int api_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                         struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                         struct counts rdispls, struct datatype *recvtype, struct comm *comm)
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
