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

/* The fast path: int arrays, and one valid contiguous datatype that is too small for them to
 * overflow anything. Returns false if a block needs a closer look. */
static bool describe_contiguous_blocks(const struct side *side, int count, struct blocks *blocks)
{
    enum { MOST_BLOCKS = 1 << 15, MOST_ELEMENT_BYTES = 1 << 15 };
    const struct datatype *type = side->type;
    if (side->has_types || side->counts.width != sizeof(int) ||
        side->displacements.width != sizeof(int) || side->buffer == MPI_IN_PLACE ||
        !is_valid_data(side->buffer, 1, type) || !type->is_contiguous || type->size == 0 ||
        count > MOST_BLOCKS || type->size > MOST_ELEMENT_BYTES || type->extent != type->size)
        return false;
    const int *counts = side->counts.values, *displacements = side->displacements.values;
    const char *base = address_plus(side->buffer, type->true_lb);
    struct payload *list = blocks->list;
    int64_t size = type->size, total = 0, most = 0;
    int signs = 0, empty_count = 0;
    for (int i = 0; i < count; i++) {
        int64_t bytes = counts[i] * size;
        signs |= counts[i] | displacements[i];
        list[i] = payload_of_bytes(address_plus(base, displacements[i] * size), bytes);
        total += bytes;
        most = max64(most, bytes);
        empty_count += bytes == 0;
    }
    blocks->total = total;
    blocks->longest = most;
    blocks->empty_count = empty_count;
    return signs >= 0;
}

static NOINLINE int describe_any_blocks(const struct data_names *names, const struct side *side,
                                        int count, struct blocks *blocks)
{
    memset(blocks->list, 0, count * sizeof *blocks->list);
    for (int i = 0; i < count; i++)
        TRY(describe_listed_block(names, side, i, &blocks->list[i]));
    blocks_summarise(blocks, count);
    return MPI_SUCCESS;
}

HOT int blocks_from_list(const struct data_names *names, const struct side *side, int count,
                         struct blocks *blocks)
{
    if (count == 0)
        return MPI_SUCCESS;
    if (!side->counts.values || !side->displacements.values || (side->has_types && !side->types))
        return fail(MPI_ERR_ARG,
                    "an array that describes %s is a null pointer; it needs %d entries",
                    names->buffer, count);
    blocks->is_owned = !side->room || count > (int)LENGTH_OF(side->room->blocks);
    blocks->list = blocks->is_owned ? memory_new(count * sizeof *blocks->list) : side->room->blocks;
    return describe_contiguous_blocks(side, count, blocks)
               ? MPI_SUCCESS
               : describe_any_blocks(names, side, count, blocks);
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
