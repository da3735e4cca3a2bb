#include "api/collective.h"

#include "base/memory.h"

void observe_collective(const struct collective *call, bool blocks)
{
    traffic_note_collective(call);
    if (checking_is_on())
        checking_collective(call, blocks);
}

int blocks_overflow(const char *prefix)
{
    return fail(MPI_ERR_COUNT,
                "the blocks of %sbuf reach beyond 2^63 bytes; check the counts, the displacements "
                "and the datatype's extent",
                prefix);
}

static int describe_listed_block(const char *prefix, const struct side *side, int i,
                                 struct payload *block)
{
    int64_t count = counts_at(side->counts, i), offset = counts_at(side->displacements, i);
    struct datatype *type = side->type;
    if (side->has_types) {
        if (count == 0) /* programs leave the types of empty blocks unset */
            return MPI_SUCCESS;
        type = handle_object(side->types[i], OBJECT_DATATYPE);
    } else if (type && count > 0 && __builtin_mul_overflow(offset, type->extent, &offset)) {
        return blocks_overflow(prefix);
    }
    bool is_address = side->buffer != MPI_IN_PLACE;
    const void *base = is_address ? address_plus(side->buffer, offset) : side->buffer;
    TRY(check_data(prefix, base, count, type));
    *block = payload_of(base, count, type);
    return MPI_SUCCESS;
}

int blocks_from_list(const char *prefix, const struct side *side, int count, struct blocks *blocks)
{
    if (count == 0)
        return MPI_SUCCESS;
    if (!side->counts.values || !side->displacements.values || (side->has_types && !side->types))
        return fail(MPI_ERR_ARG,
                    "an array that describes %sbuf is a null pointer; it needs %d entries", prefix,
                    count);
    blocks->list = memory_zeroed(count, sizeof *blocks->list);
    for (int i = 0; i < count; i++)
        TRY(describe_listed_block(prefix, side, i, &blocks->list[i]));
    return MPI_SUCCESS;
}

int root_explain(const struct comm *comm, int root)
{
    if (comm_is_inter(comm))
        return fail(MPI_ERR_ROOT,
                    "root is %d; on an intercommunicator it must be MPI_ROOT, MPI_PROC_NULL or a "
                    "rank of the remote group, from 0 to %d",
                    root, comm->peer_count - 1);
    return fail(MPI_ERR_ROOT, "root is %d; it must be a rank of the communicator, from 0 to %d",
                root, comm->size - 1);
}

int buffers_alias(void)
{
    return fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; pass MPI_IN_PLACE for "
                                "one of them, or use separate buffers");
}
