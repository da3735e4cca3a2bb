#include "coll/coll.h"

#include "base/memory.h"
#include "coll/collective.h"

static struct blocks one_block(const void *base, int64_t bytes)
{
    return (struct blocks){.first = payload_of_bytes(base, bytes)};
}

static struct blocks row_of_blocks(const void *base, int64_t bytes)
{
    return (struct blocks){.first = payload_of_bytes(base, bytes), .stride = bytes};
}

static struct blocks listed_blocks(const struct comm *comm, const void *base, const int64_t *sizes,
                                   const int64_t *offsets)
{
    struct payload *list = memory_zeroed(comm->peer_count, sizeof *list);
    for (int i = 0; i < comm->peer_count; i++)
        list[i] = payload_of_bytes(address_plus(base, offsets[i]), sizes[i]);
    struct blocks blocks = {.list = list, .is_owned = true};
    blocks_summarise(&blocks, comm->peer_count);
    return blocks;
}

static struct collective bcast(struct comm *comm, void *buffer, int64_t bytes, int root)
{
    struct blocks data = one_block(buffer, bytes);
    struct collective call;
    collective_init(&call, COLL_BCAST, comm);
    call.root = root;
    call.bytes = bytes;
    call.send = data;
    call.receive = data;
    call.in_place = true;
    return call;
}

static struct collective allgather(struct comm *comm, const void *send, void *receive,
                                   int64_t bytes)
{
    struct collective call;
    collective_init(&call, COLL_ALLGATHER, comm);
    call.bytes = bytes;
    call.receive = row_of_blocks(receive, bytes);
    call.in_place = send == MPI_IN_PLACE;
    call.send.first =
        call.in_place ? block_at(&call.receive, comm->rank) : payload_of_bytes(send, bytes);
    return call;
}

static int reduce(enum collective_kind kind, struct comm *comm, const void *send, void *receive,
                  int64_t count, MPI_Datatype type_handle, MPI_Op op)
{
    struct datatype *type = datatype_predefined(type_handle);
    struct collective call;
    collective_init(&call, kind, comm);
    call.bytes = count * type->size;
    call.in_place = send == MPI_IN_PLACE;
    call.op = op_predefined(op);
    call.type = type;
    call.count = count;
    call.send.first = payload_of(call.in_place ? receive : send, count, type);
    if (kind != COLL_EXSCAN || comm->rank > 0)
        call.receive.first = payload_of(receive, count, type);
    return collective_run(&call);
}

int coll_barrier(struct comm *comm)
{
    struct collective call;
    collective_init(&call, COLL_BARRIER, comm);
    return collective_run(&call);
}

int coll_bcast(struct comm *comm, void *buffer, int64_t bytes, int root)
{
    struct collective call = bcast(comm, buffer, bytes, root);
    return collective_run(&call);
}

int coll_allgather(struct comm *comm, const void *send, void *receive, int64_t bytes)
{
    struct collective call = allgather(comm, send, receive, bytes);
    return collective_run(&call);
}

int coll_alltoall(struct comm *comm, const void *send, void *receive, int64_t bytes)
{
    struct collective call;
    collective_init(&call, COLL_ALLTOALL, comm);
    call.bytes = bytes;
    call.in_place = send == MPI_IN_PLACE;
    call.receive = row_of_blocks(receive, bytes);
    call.send = call.in_place ? call.receive : row_of_blocks(send, bytes);
    return collective_run(&call);
}

int coll_alltoallv(struct comm *comm, const void *send, const int64_t *send_sizes,
                   const int64_t *send_offsets, void *receive, const int64_t *receive_sizes,
                   const int64_t *receive_offsets)
{
    struct collective call;
    collective_init(&call, COLL_ALLTOALLV, comm);
    call.in_place = send == MPI_IN_PLACE;
    call.receive = listed_blocks(comm, receive, receive_sizes, receive_offsets);
    call.send = call.in_place ? call.receive : listed_blocks(comm, send, send_sizes, send_offsets);
    return collective_run(&call);
}

int coll_allreduce(struct comm *comm, const void *send, void *receive, int64_t count,
                   MPI_Datatype type, MPI_Op op)
{
    return reduce(COLL_ALLREDUCE, comm, send, receive, count, type, op);
}

int coll_exscan(struct comm *comm, const void *send, void *receive, int64_t count,
                MPI_Datatype type, MPI_Op op)
{
    return reduce(COLL_EXSCAN, comm, send, receive, count, type, op);
}

struct request *coll_start_bcast(struct comm *comm, void *buffer, int64_t bytes, int root)
{
    struct collective call = bcast(comm, buffer, bytes, root);
    return collective_start(&call);
}

struct request *coll_start_allgather(struct comm *comm, const void *send, void *receive,
                                     int64_t bytes)
{
    struct collective call = allgather(comm, send, receive, bytes);
    return collective_start(&call);
}
