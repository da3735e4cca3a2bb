/* Reductions and scans. */
#include "api/collective.h"
#include "base/memory.h"

/* A rank may give no input, or get no output. */
enum { NONE = -1 };

static const struct data_names input_names = {"sendbuf", "count", "datatype"};
static const struct data_names output_names = {"recvbuf", "count", "datatype"};

/* The call has its count, type and operation, and `in_place` if the rank may do that. */
ALWAYS_INLINE int describe_reduction(struct collective *call, const void *sendbuf,
                                     int64_t input_count, void *recvbuf, int64_t output_count)
{
    struct datatype *type = call->type;
    if (input_count != NONE) {
        const void *input = call->in_place ? recvbuf : sendbuf;
        TRY(check_data(call->in_place ? &output_names : &input_names, input, input_count, type));
        call->send.first = payload_of(input, input_count, type);
    }
    if (output_count != NONE) {
        TRY(check_data(&output_names, recvbuf, output_count, type));
        call->receive.first = payload_of(recvbuf, output_count, type);
    }
    if (unlikely(sendbuf == recvbuf) && input_count > 0 && output_count > 0) {
        if (comm_is_inter(call->comm) || !slip_is_forgiven(SLIP_ALIASED_BUFFERS))
            return buffers_alias();
        call->in_place = true;
    }
    call->bytes = call->count * type->size;
    return op_check(call->op, type);
}

ALWAYS_INLINE void init_reduction(struct collective *call, enum collective_kind kind,
                                  const void *sendbuf, int64_t count, struct datatype *type,
                                  struct op *op, struct comm *comm)
{
    collective_init(call, kind, comm);
    call->in_place = is_in_place(comm, sendbuf);
    call->op = op;
    call->type = type;
    call->count = count;
}

ALWAYS_INLINE int reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                         struct op *op, int root, struct comm *comm, struct form form)
{
    TRY(check_root(comm, root));
    struct collective call;
    if (root == MPI_PROC_NULL) { /* no other argument means anything */
        init_reduction(&call, COLL_REDUCE, NULL, 0, NULL, NULL, comm);
        call.root = root;
        return submit(&call, form);
    }
    if (count < 0)
        return call_negative_count("count", count);
    if (!op)
        return fail(MPI_ERR_OP, "the operation is null, freed or never set; pass a valid one");
    init_reduction(&call, COLL_REDUCE, sendbuf, count, type, op, comm);
    bool is_root = comm_is_root(comm, root);
    call.root = root;
    call.in_place &= is_root;
    TRY(describe_reduction(&call, sendbuf, root == MPI_ROOT ? NONE : count, recvbuf,
                           is_root ? count : NONE));
    return submit(&call, form);
}

ALWAYS_INLINE int allreduce(const void *sendbuf, void *recvbuf, int64_t count,
                            struct datatype *type, struct op *op, struct comm *comm,
                            struct form form)
{
    struct collective call;
    init_reduction(&call, COLL_ALLREDUCE, sendbuf, count, type, op, comm);
    TRY(describe_reduction(&call, sendbuf, count, recvbuf, count));
    return submit(&call, form);
}

static int scan(enum collective_kind kind, const void *sendbuf, void *recvbuf, int64_t count,
                struct datatype *type, struct op *op, struct comm *comm, struct form form)
{
    if (comm_is_inter(comm))
        return fail(MPI_ERR_COMM, "a scan is not defined on an intercommunicator; merge it first");
    /* Even on a rank that gets nothing. */
    if (sendbuf == recvbuf && count > 0 && sendbuf && !slip_is_forgiven(SLIP_ALIASED_BUFFERS))
        return buffers_alias();
    struct collective call;
    init_reduction(&call, kind, sendbuf, count, type, op, comm);
    bool gets_nothing = kind == COLL_EXSCAN && comm->rank == 0;
    TRY(describe_reduction(&call, sendbuf, count, recvbuf, gets_nothing ? NONE : count));
    return submit(&call, form);
}

static int shares_overflow(void)
{
    return fail(MPI_ERR_COUNT, "the receive counts add up to more than 2^63; check them");
}

static int reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t share,
                                struct datatype *type, struct op *op, struct comm *comm,
                                struct form form)
{
    int64_t count;
    if (__builtin_mul_overflow(share, comm->size, &count))
        return shares_overflow();
    struct collective call;
    init_reduction(&call, COLL_REDUCE_SCATTER, sendbuf, count, type, op, comm);
    TRY(describe_reduction(&call, sendbuf, count, recvbuf, share));
    return submit(&call, form);
}

static int describe_shares(struct collective *call, const void *sendbuf, void *recvbuf,
                           struct counts shares)
{
    const struct comm *comm = call->comm;
    if (!shares.values)
        return call_null_pointer("recvcounts");
    call->share_starts = memory_zeroed(comm->size + 1, sizeof *call->share_starts);
    for (int i = 0; i < comm->size; i++) {
        if (counts_at(shares, i) < 0)
            return call_negative_count("an entry of recvcounts", counts_at(shares, i));
        if (__builtin_add_overflow(call->count, counts_at(shares, i), &call->count))
            return shares_overflow();
        call->share_starts[i + 1] = call->count;
    }
    return describe_reduction(call, sendbuf, call->count, recvbuf, counts_at(shares, comm->rank));
}

static int reduce_scatter(const void *sendbuf, void *recvbuf, struct counts shares,
                          struct datatype *type, struct op *op, struct comm *comm, struct form form)
{
    struct collective call;
    init_reduction(&call, COLL_REDUCE_SCATTER, sendbuf, 0, type, op, comm);
    int error = describe_shares(&call, sendbuf, recvbuf, shares);
    if (!error)
        return submit(&call, form);
    collective_discard(&call);
    return error;
}

static int api_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                      struct op *op, int root, struct comm *comm)
{
    return reduce(sendbuf, recvbuf, count, datatype, op, root, comm, blocking());
}

static int api_ireduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                       struct op *op, int root, struct comm *comm, struct request **request)
{
    return reduce(sendbuf, recvbuf, count, datatype, op, root, comm, nonblocking(request));
}

static int api_reduce_init(const void *sendbuf, void *recvbuf, int64_t count,
                           struct datatype *datatype, struct op *op, int root, struct comm *comm,
                           struct info *info, struct request **request)
{
    return reduce(sendbuf, recvbuf, count, datatype, op, root, comm, persistent(info, request));
}

static int api_allreduce(const void *sendbuf, void *recvbuf, int64_t count,
                         struct datatype *datatype, struct op *op, struct comm *comm)
{
    return allreduce(sendbuf, recvbuf, count, datatype, op, comm, blocking());
}

static int api_iallreduce(const void *sendbuf, void *recvbuf, int64_t count,
                          struct datatype *datatype, struct op *op, struct comm *comm,
                          struct request **request)
{
    return allreduce(sendbuf, recvbuf, count, datatype, op, comm, nonblocking(request));
}

static int api_allreduce_init(const void *sendbuf, void *recvbuf, int64_t count,
                              struct datatype *datatype, struct op *op, struct comm *comm,
                              struct info *info, struct request **request)
{
    return allreduce(sendbuf, recvbuf, count, datatype, op, comm, persistent(info, request));
}

static int api_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                    struct op *op, struct comm *comm)
{
    return scan(COLL_SCAN, sendbuf, recvbuf, count, datatype, op, comm, blocking());
}

static int api_iscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                     struct op *op, struct comm *comm, struct request **request)
{
    return scan(COLL_SCAN, sendbuf, recvbuf, count, datatype, op, comm, nonblocking(request));
}

static int api_scan_init(const void *sendbuf, void *recvbuf, int64_t count,
                         struct datatype *datatype, struct op *op, struct comm *comm,
                         struct info *info, struct request **request)
{
    return scan(COLL_SCAN, sendbuf, recvbuf, count, datatype, op, comm, persistent(info, request));
}

static int api_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                      struct op *op, struct comm *comm)
{
    return scan(COLL_EXSCAN, sendbuf, recvbuf, count, datatype, op, comm, blocking());
}

static int api_iexscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *datatype,
                       struct op *op, struct comm *comm, struct request **request)
{
    return scan(COLL_EXSCAN, sendbuf, recvbuf, count, datatype, op, comm, nonblocking(request));
}

static int api_exscan_init(const void *sendbuf, void *recvbuf, int64_t count,
                           struct datatype *datatype, struct op *op, struct comm *comm,
                           struct info *info, struct request **request)
{
    return scan(COLL_EXSCAN, sendbuf, recvbuf, count, datatype, op, comm,
                persistent(info, request));
}

static int api_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                                    struct datatype *datatype, struct op *op, struct comm *comm)
{
    return reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm, blocking());
}

static int api_ireduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                                     struct datatype *datatype, struct op *op, struct comm *comm,
                                     struct request **request)
{
    return reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm,
                                nonblocking(request));
}

static int api_reduce_scatter_block_init(const void *sendbuf, void *recvbuf, int64_t recvcount,
                                         struct datatype *datatype, struct op *op,
                                         struct comm *comm, struct info *info,
                                         struct request **request)
{
    return reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm,
                                persistent(info, request));
}

static int api_reduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts,
                              struct datatype *datatype, struct op *op, struct comm *comm)
{
    return reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm, blocking());
}

static int api_ireduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts,
                               struct datatype *datatype, struct op *op, struct comm *comm,
                               struct request **request)
{
    return reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm, nonblocking(request));
}

static int api_reduce_scatter_init(const void *sendbuf, void *recvbuf, struct counts recvcounts,
                                   struct datatype *datatype, struct op *op, struct comm *comm,
                                   struct info *info, struct request **request)
{
    return reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm,
                          persistent(info, request));
}

#include "entries/collective_reduce.inc"
