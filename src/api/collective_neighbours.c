/* Neighbourhood collectives. */
#include "api/collective.h"
#include "comm/topology.h"

enum neighbour_sending { SAME_TO_ALL, BLOCK_TO_EACH };

static int describe_neighbours(struct collective *call, enum neighbour_sending sending,
                               const struct side *send, const struct side *receive)
{
    struct neighbours neighbours;
    TRY(topology_neighbours(call->comm, &neighbours));
    call->sources = neighbours.sources;
    call->destinations = neighbours.destinations;
    call->source_count = neighbours.in_count;
    call->destination_count = neighbours.out_count;
    call->has_isolated_ranks = neighbours.has_isolated_ranks;
    call->is_cartesian = neighbours.is_cartesian;
    TRY(describe_blocks(&recv_names, receive, neighbours.in_count, &call->receive));
    if (sending == BLOCK_TO_EACH)
        return describe_blocks(&send_names, send, neighbours.out_count, &call->send);
    return neighbours.out_count > 0 ? describe_block(&send_names, send, &call->send) : MPI_SUCCESS;
}

static int exchange(enum neighbour_sending sending, struct side send, struct side receive,
                    struct comm *comm, struct form form)
{
    struct collective call;
    struct list_room send_room, receive_room;
    offer_room(&send, &send_room, form);
    offer_room(&receive, &receive_room, form);
    collective_init(&call, COLL_NEIGHBOURS, comm);
    return submit_move(&call, describe_neighbours(&call, sending, &send, &receive), form);
}

static struct counts addresses(const MPI_Aint *displacements)
{
    return (struct counts){displacements, sizeof *displacements};
}

static int api_neighbor_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                  void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                                  struct comm *comm)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, blocking());
}

static int api_ineighbor_allgather(const void *sendbuf, int64_t sendcount,
                                   struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                                   struct datatype *recvtype, struct comm *comm,
                                   struct request **request)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, nonblocking(request));
}

static int api_neighbor_allgather_init(const void *sendbuf, int64_t sendcount,
                                       struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                                       struct datatype *recvtype, struct comm *comm,
                                       struct info *info, struct request **request)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, persistent(info, request));
}

static int api_neighbor_allgatherv(const void *sendbuf, int64_t sendcount,
                                   struct datatype *sendtype, void *recvbuf,
                                   struct counts recvcounts, struct counts displs,
                                   struct datatype *recvtype, struct comm *comm)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    listed(recvbuf, recvcounts, displs, recvtype), comm, blocking());
}

static int api_ineighbor_allgatherv(const void *sendbuf, int64_t sendcount,
                                    struct datatype *sendtype, void *recvbuf,
                                    struct counts recvcounts, struct counts displs,
                                    struct datatype *recvtype, struct comm *comm,
                                    struct request **request)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    listed(recvbuf, recvcounts, displs, recvtype), comm, nonblocking(request));
}

static int api_neighbor_allgatherv_init(const void *sendbuf, int64_t sendcount,
                                        struct datatype *sendtype, void *recvbuf,
                                        struct counts recvcounts, struct counts displs,
                                        struct datatype *recvtype, struct comm *comm,
                                        struct info *info, struct request **request)
{
    return exchange(SAME_TO_ALL, regular(sendbuf, sendcount, sendtype),
                    listed(recvbuf, recvcounts, displs, recvtype), comm, persistent(info, request));
}

static int api_neighbor_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                 void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                                 struct comm *comm)
{
    return exchange(BLOCK_TO_EACH, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, blocking());
}

static int api_ineighbor_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                  void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                                  struct comm *comm, struct request **request)
{
    return exchange(BLOCK_TO_EACH, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, nonblocking(request));
}

static int api_neighbor_alltoall_init(const void *sendbuf, int64_t sendcount,
                                      struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                                      struct datatype *recvtype, struct comm *comm,
                                      struct info *info, struct request **request)
{
    return exchange(BLOCK_TO_EACH, regular(sendbuf, sendcount, sendtype),
                    regular(recvbuf, recvcount, recvtype), comm, persistent(info, request));
}

static int api_neighbor_alltoallv(const void *sendbuf, struct counts sendcounts,
                                  struct counts sdispls, struct datatype *sendtype, void *recvbuf,
                                  struct counts recvcounts, struct counts rdispls,
                                  struct datatype *recvtype, struct comm *comm)
{
    return exchange(BLOCK_TO_EACH, listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm, blocking());
}

static int api_ineighbor_alltoallv(const void *sendbuf, struct counts sendcounts,
                                   struct counts sdispls, struct datatype *sendtype, void *recvbuf,
                                   struct counts recvcounts, struct counts rdispls,
                                   struct datatype *recvtype, struct comm *comm,
                                   struct request **request)
{
    return exchange(BLOCK_TO_EACH, listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm, nonblocking(request));
}

static int api_neighbor_alltoallv_init(const void *sendbuf, struct counts sendcounts,
                                       struct counts sdispls, struct datatype *sendtype,
                                       void *recvbuf, struct counts recvcounts,
                                       struct counts rdispls, struct datatype *recvtype,
                                       struct comm *comm, struct info *info,
                                       struct request **request)
{
    return exchange(BLOCK_TO_EACH, listed(sendbuf, sendcounts, sdispls, sendtype),
                    listed(recvbuf, recvcounts, rdispls, recvtype), comm,
                    persistent(info, request));
}

static int api_neighbor_alltoallw(const void *sendbuf, struct counts sendcounts,
                                  const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
                                  void *recvbuf, struct counts recvcounts, const MPI_Aint rdispls[],
                                  const MPI_Datatype recvtypes[], struct comm *comm)
{
    return exchange(BLOCK_TO_EACH, typed(sendbuf, sendcounts, addresses(sdispls), sendtypes),
                    typed(recvbuf, recvcounts, addresses(rdispls), recvtypes), comm, blocking());
}

static int api_ineighbor_alltoallw(const void *sendbuf, struct counts sendcounts,
                                   const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
                                   void *recvbuf, struct counts recvcounts,
                                   const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
                                   struct comm *comm, struct request **request)
{
    return exchange(BLOCK_TO_EACH, typed(sendbuf, sendcounts, addresses(sdispls), sendtypes),
                    typed(recvbuf, recvcounts, addresses(rdispls), recvtypes), comm,
                    nonblocking(request));
}

static int api_neighbor_alltoallw_init(const void *sendbuf, struct counts sendcounts,
                                       const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
                                       void *recvbuf, struct counts recvcounts,
                                       const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
                                       struct comm *comm, struct info *info,
                                       struct request **request)
{
    return exchange(BLOCK_TO_EACH, typed(sendbuf, sendcounts, addresses(sdispls), sendtypes),
                    typed(recvbuf, recvcounts, addresses(rdispls), recvtypes), comm,
                    persistent(info, request));
}

#include "entries/collective_neighbours.inc"
