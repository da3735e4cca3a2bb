#include "p2p/partitioned.h"
#include "api/message.h"

#include <inttypes.h>

static int address_partitions(enum message_direction direction, const void *buf, int partitions,
                              MPI_Count count, struct datatype *datatype, int rank, int tag,
                              struct comm *comm, struct addressed *message)
{
    int64_t total;
    if (partitions < 0)
        return fail(MPI_ERR_ARG, "partitions is %d; it must not be negative", partitions);
    if (count < 0 || __builtin_mul_overflow(count, partitions, &total))
        return fail(MPI_ERR_COUNT,
                    "count is %" PRId64
                    "; it must not be negative, nor overflow with %d partitions",
                    count, partitions);
    if (rank == MPI_ANY_SOURCE || tag == MPI_ANY_TAG)
        return fail(rank == MPI_ANY_SOURCE ? MPI_ERR_RANK : MPI_ERR_TAG,
                    "partitioned communication takes no wildcard; name the rank and the tag");
    return message_address(direction, buf, total, datatype, rank, tag, comm, message);
}

static int api_psend_init(const void *buf, int partitions, MPI_Count count,
                          struct datatype *datatype, int dest, int tag, struct comm *comm,
                          struct info *info, struct request **request)
{
    (void)info;
    struct addressed message;
    TRY(address_partitions(OUTGOING, buf, partitions, count, datatype, dest, tag, comm, &message));
    return partitioned_create_send(&message.payload, partitions, &message.route, request);
}

static int api_precv_init(void *buf, int partitions, MPI_Count count, struct datatype *datatype,
                          int source, int tag, struct comm *comm, struct info *info,
                          struct request **request)
{
    (void)info;
    struct addressed message;
    TRY(address_partitions(INCOMING, buf, partitions, count, datatype, source, tag, comm,
                           &message));
    return partitioned_create_receive(&message.payload, partitions, &message.route, request);
}

static int api_pready(int partition, struct request *request)
{
    uint32_t owner = request->owner;
    return call_blame_if(partitioned_ready(request, partition), owner);
}

static int api_pready_range(int partition_low, int partition_high, struct request *request)
{
    for (int64_t partition = partition_low; partition <= partition_high; partition++)
        TRY(api_pready((int)partition, request));
    return MPI_SUCCESS;
}

static int api_pready_list(int length, const int array_of_partitions[], struct request *request)
{
    for (int i = 0; i < length; i++)
        TRY(api_pready(array_of_partitions[i], request));
    return MPI_SUCCESS;
}

static int api_parrived(struct request *request, int partition, int *flag)
{
    bool arrived = true;
    if (request)
        TRY(call_blame_if(partitioned_arrived(request, partition, &arrived), request->owner));
    *flag = arrived;
    return MPI_SUCCESS;
}

#include "entries/partitioned.inc"
