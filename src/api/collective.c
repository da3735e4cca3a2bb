#include "api/collective.h"

#include "base/memory.h"

#include <stdio.h>

void observe_collective(const struct collective *call, bool blocks)
{
    traffic_note_collective(call);
    if (check_mode_is_on())
        check_mode_collective(call, blocks);
}

int skip_collective(const struct collective *call, struct form form)
{
    if (form.kind == FORM_NONBLOCKING)
        *form.request = &request_already_complete;
    else if (form.kind == FORM_PERSISTENT)
        *form.request = collective_prepare_empty(call);
    collective_discard(call);
    return MPI_SUCCESS;
}

int blocks_overflow(const struct data_names *names)
{
    return fail(MPI_ERR_COUNT,
                "the blocks of %s reach beyond 2^63 bytes; check the counts, the displacements "
                "and the datatype's extent",
                names->buffer);
}

/* The name of an array is the plural of the regular call's parameter. */
static COLD int explain_listed_block(const struct data_names *names, const struct side *side, int i,
                                     const void *base, const struct datatype *type)
{
    char count_name[32], type_name[32];
    snprintf(count_name, sizeof count_name, "%ss[%d]", names->count, i);
    snprintf(type_name, sizeof type_name, "%ss[%d]", names->type, i);
    struct data_names listed_names = {names->buffer, count_name,
                                      side->has_types ? type_name : names->type};
    return check_explain_data(&listed_names, base, counts_at(side->counts, i), type);
}

static int describe_listed_block(const struct data_names *names, const struct side *side, int i,
                                 struct payload *block)
{
    int64_t count = counts_at(side->counts, i), offset = counts_at(side->displacements, i);
    struct datatype *type = side->type;
    if (side->has_types) {
        if (count == 0) /* programs leave the types of empty blocks unset */
            return MPI_SUCCESS;
        type = handle_object(side->types[i], OBJECT_DATATYPE);
    } else if (type && count > 0 && __builtin_mul_overflow(offset, type->extent, &offset)) {
        return blocks_overflow(names);
    }
    bool is_address = side->buffer != MPI_IN_PLACE;
    const void *base = is_address ? address_plus(side->buffer, offset) : side->buffer;
    if (unlikely(!is_valid_data(base, count, type)))
        return explain_listed_block(names, side, i, base, type);
    *block = payload_of(base, count, type);
    return MPI_SUCCESS;
}

/* The fast path: one valid contiguous datatype. Returns false if a block needs a closer look. */
static bool describe_contiguous_blocks(const struct side *side, int count, struct payload *list)
{
    struct datatype *type = side->type;
    if (side->has_types || !side->buffer || side->buffer == MPI_IN_PLACE ||
        !is_valid_data(side->buffer, 1, type) || !type->is_contiguous)
        return false;
    const struct counts counts = side->counts, displacements = side->displacements;
    const char *base = address_plus(side->buffer, type->true_lb);
    int64_t size = type->size, extent = type->extent;
    for (int i = 0; i < count; i++) {
        int64_t elements = counts_at(counts, i), bytes, offset;
        if (elements < 0 || __builtin_mul_overflow(elements, size, &bytes) ||
            __builtin_mul_overflow(counts_at(displacements, i), extent, &offset))
            return false;
        list[i] = payload_of_bytes(address_plus(base, offset), bytes);
        if ((uintptr_t)list[i].base < NEVER_MAPPED_BYTES)
            return false;
    }
    return true;
}

int blocks_from_list(const struct data_names *names, const struct side *side, int count,
                     struct blocks *blocks)
{
    if (count == 0)
        return MPI_SUCCESS;
    if (!side->counts.values || !side->displacements.values || (side->has_types && !side->types))
        return fail(MPI_ERR_ARG,
                    "an array that describes %s is a null pointer; it needs %d entries",
                    names->buffer, count);
    blocks->list = memory_new(count * sizeof *blocks->list);
    if (describe_contiguous_blocks(side, count, blocks->list))
        return MPI_SUCCESS;
    memset(blocks->list, 0, count * sizeof *blocks->list);
    for (int i = 0; i < count; i++)
        TRY(describe_listed_block(names, side, i, &blocks->list[i]));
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
