/* Broadcast, gather and scatter. */
#include "api/collective.h"

static const struct data_names buffer_names = {"buffer", "count", "datatype"};

ALWAYS_INLINE int bcast(struct side data, int root, struct comm *comm, struct form form)
{
    struct collective call;
    collective_init(&call, COLL_BCAST, comm);
    call.root = root;
    call.in_place = true;
    TRY(check_root(comm, root));
    if (root != MPI_PROC_NULL) {
        int error = describe_block(&buffer_names, &data, &call.send);
        if (unlikely(error) && (data.count || !own_abi.forgives[SLIP_UNUSED_DATATYPE]))
            return error;
    }
    call.receive = call.send;
    call.bytes = call.send.first.bytes;
    return submit(&call, form);
}

/* A side as the program gave it, and where its description goes. */
struct end {
    const struct data_names *names;
    const struct side *side;
    struct blocks *blocks;
};

/* Gather and scatter mirror each other: the root has a block for each rank, and each has its own.
 */
ALWAYS_INLINE int describe_rooted(struct collective *call, struct end all, struct end own)
{
    const struct comm *comm = call->comm;
    TRY(check_root(comm, call->root));
    bool is_root = comm_is_root(comm, call->root);
    if (is_root)
        TRY(describe_blocks(all.names, all.side, comm->peer_count, all.blocks));
    call->in_place = is_root && is_in_place(comm, own.side->buffer);
    if (call->in_place)
        own.blocks->first = block_at(all.blocks, comm->rank);
    else if (call->root >= 0)
        TRY(describe_block(own.names, own.side, own.blocks));
    call->bytes = all.side->is_listed ? 0 : own.blocks->first.bytes;
    return MPI_SUCCESS;
}

ALWAYS_INLINE int gather(struct side send, struct side receive, int root, struct comm *comm,
                         struct form form)
{
    struct collective call;
    struct list_room room;
    offer_room(&receive, &room, form);
    collective_init(&call, receive.is_listed ? COLL_GATHERV : COLL_GATHER, comm);
    call.root = root;
    int error = describe_rooted(&call, (struct end){&recv_names, &receive, &call.receive},
                                (struct end){&send_names, &send, &call.send});
    return submit_move(&call, error, form);
}

ALWAYS_INLINE int scatter(struct side send, struct side receive, int root, struct comm *comm,
                          struct form form)
{
    struct collective call;
    struct list_room room;
    offer_room(&send, &room, form);
    collective_init(&call, send.is_listed ? COLL_SCATTERV : COLL_SCATTER, comm);
    call.root = root;
    int error = describe_rooted(&call, (struct end){&send_names, &send, &call.send},
                                (struct end){&recv_names, &receive, &call.receive});
    return submit_move(&call, error, form);
}

static int api_bcast(void *buffer, int64_t count, struct datatype *datatype, int root,
                     struct comm *comm)
{
    return bcast(regular(buffer, count, datatype), root, comm, blocking());
}

static int api_ibcast(void *buffer, int64_t count, struct datatype *datatype, int root,
                      struct comm *comm, struct request **request)
{
    return bcast(regular(buffer, count, datatype), root, comm, nonblocking(request));
}

static int api_bcast_init(void *buffer, int64_t count, struct datatype *datatype, int root,
                          struct comm *comm, struct info *info, struct request **request)
{
    return bcast(regular(buffer, count, datatype), root, comm, persistent(info, request));
}

static int api_gather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                      void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                      struct comm *comm)
{
    return gather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                  root, comm, blocking());
}

static int api_igather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                       void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                       struct comm *comm, struct request **request)
{
    return gather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                  root, comm, nonblocking(request));
}

static int api_gather_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                           void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                           struct comm *comm, struct info *info, struct request **request)
{
    return gather(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                  root, comm, persistent(info, request));
}

static int api_gatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                       void *recvbuf, struct counts recvcounts, struct counts displs,
                       struct datatype *recvtype, int root, struct comm *comm)
{
    return gather(regular(sendbuf, sendcount, sendtype),
                  listed(recvbuf, recvcounts, displs, recvtype), root, comm, blocking());
}

static int api_igatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                        void *recvbuf, struct counts recvcounts, struct counts displs,
                        struct datatype *recvtype, int root, struct comm *comm,
                        struct request **request)
{
    return gather(regular(sendbuf, sendcount, sendtype),
                  listed(recvbuf, recvcounts, displs, recvtype), root, comm, nonblocking(request));
}

static int api_gatherv_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                            void *recvbuf, struct counts recvcounts, struct counts displs,
                            struct datatype *recvtype, int root, struct comm *comm,
                            struct info *info, struct request **request)
{
    return gather(regular(sendbuf, sendcount, sendtype),
                  listed(recvbuf, recvcounts, displs, recvtype), root, comm,
                  persistent(info, request));
}

static int api_scatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                       void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                       struct comm *comm)
{
    return scatter(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                   root, comm, blocking());
}

static int api_iscatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                        void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                        struct comm *comm, struct request **request)
{
    return scatter(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                   root, comm, nonblocking(request));
}

static int api_scatter_init(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                            void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                            struct comm *comm, struct info *info, struct request **request)
{
    return scatter(regular(sendbuf, sendcount, sendtype), regular(recvbuf, recvcount, recvtype),
                   root, comm, persistent(info, request));
}

static int api_scatterv(const void *sendbuf, struct counts sendcounts, struct counts displs,
                        struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                        struct datatype *recvtype, int root, struct comm *comm)
{
    return scatter(listed(sendbuf, sendcounts, displs, sendtype),
                   regular(recvbuf, recvcount, recvtype), root, comm, blocking());
}

static int api_iscatterv(const void *sendbuf, struct counts sendcounts, struct counts displs,
                         struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                         struct datatype *recvtype, int root, struct comm *comm,
                         struct request **request)
{
    return scatter(listed(sendbuf, sendcounts, displs, sendtype),
                   regular(recvbuf, recvcount, recvtype), root, comm, nonblocking(request));
}

static int api_scatterv_init(const void *sendbuf, struct counts sendcounts, struct counts displs,
                             struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                             struct datatype *recvtype, int root, struct comm *comm,
                             struct info *info, struct request **request)
{
    return scatter(listed(sendbuf, sendcounts, displs, sendtype),
                   regular(recvbuf, recvcount, recvtype), root, comm, persistent(info, request));
}

#include "entries/collective_rooted.inc"
