#include "coll/reduction.h"

#include <stdlib.h>

enum { BATCH_BYTES = 8 * KIB, ALIGNMENT = _Alignof(max_align_t) };

/* A user's function wants elements as its datatype lays them out, so those with gaps are unpacked
 * for it, a batch at a time. The areas follow this header in one allocation. */
struct staging {
    int64_t batch; /* elements; 0 if packed elements serve as they are */
    char *left, *right;
};

/* Where `count` elements lie around their base, widened to aligned bounds. */
static struct datatype_fragment span_of(const struct datatype *type, int64_t count)
{
    int64_t reach = (count - 1) * type->extent;
    int64_t low = (type->true_lb + min64(reach, 0)) & -(int64_t)ALIGNMENT;
    int64_t high = type->true_lb + type->true_extent + max64(reach, 0);
    return (struct datatype_fragment){low, (int64_t)round_up(high - low, ALIGNMENT)};
}

static int64_t batch_of(const struct collective *call)
{
    const struct datatype *type = call->type;
    if (type->is_contiguous && type->true_lb % ALIGNMENT == 0)
        return 0;
    if (type->extent == 0)
        return 1;
    return max64(1, min64(call->count, BATCH_BYTES / llabs(type->extent)));
}

static size_t packed_room(const struct payload *payload)
{
    return payload->type ? round_up(payload->bytes, ALIGNMENT) : 0;
}

bool reduction_begin_staging(struct reduction *reduction)
{
    const struct collective *call = reduction->call;
    const struct payload *input = &call->send.first, *output = &call->receive.first;
    int64_t batch = batch_of(call);
    struct datatype_fragment span =
        batch ? span_of(call->type, batch) : (struct datatype_fragment){0, 0};
    size_t header = round_up(sizeof(struct staging), ALIGNMENT);
    char *memory = malloc(header + 2 * span.bytes + packed_room(input) + packed_room(output));
    if (!memory)
        return false;

    reduction->staging = (struct staging *)memory;
    char *left = address_plus(memory + header, -span.displacement);
    *reduction->staging = (struct staging){batch, left, address_plus(left, span.bytes)};
    char *packed = memory + header + 2 * span.bytes;
    if (input->type) {
        payload_read(input, 0, packed, input->bytes);
        reduction->input = packed;
    }
    if (output->type)
        reduction->output = packed + packed_room(input);
    return true;
}

void reduction_end_staging(struct reduction *reduction, bool deliver)
{
    const struct payload *output = &reduction->call->receive.first;
    if (deliver && output->type)
        payload_write(output, 0, reduction->output, output->bytes);
    free(reduction->staging);
    reduction->staging = NULL;
}

void reduction_combine_staged(const struct reduction *reduction, char *out, const char *left,
                              const char *right, int64_t count)
{
    const struct staging *staging = reduction->staging;
    const struct datatype *type = reduction->call->type;
    const struct op *op = reduction->call->op;
    if (!staging) /* the elements are empty */
        return;
    if (!staging->batch) {
        if (out != right)
            copy_any(out, right, count * type->size);
        op_apply(op, type, address_plus(left, -type->true_lb), address_plus(out, -type->true_lb),
                 count);
        return;
    }
    for (int64_t done = 0; done < count; done += staging->batch) {
        int64_t batch = min64(staging->batch, count - done);
        int64_t offset = done * type->size, bytes = batch * type->size;
        datatype_unpack(type, staging->left, 0, left + offset, bytes);
        datatype_unpack(type, staging->right, 0, right + offset, bytes);
        op_apply(op, type, staging->left, staging->right, batch);
        datatype_pack(type, staging->right, 0, out + offset, bytes);
    }
}

/* Returns where the value is: in `out`, or in the leaf if there is only one. */
static const char *fold_tile(const struct reduction *reduction, char *out,
                             const char *const *leaves, int leaf_count, int64_t offset,
                             int64_t count)
{
    if (leaf_count == 1)
        return leaves[0] + offset;
    _Alignas(CACHE_LINE) char tile[REDUCTION_TILE_BYTES];
    int half = 1 << (ceil_log2(leaf_count) - 1);
    const char *left = fold_tile(reduction, tile, leaves, half, offset, count);
    const char *right = fold_tile(reduction, out, leaves + half, leaf_count - half, offset, count);
    reduction_combine(reduction, out, left, right, count);
    return out;
}

/* Partial results stay in the first-level cache, and each leaf is read once. */
void reduction_fold_in_tiles(const struct reduction *reduction, char *out,
                             const char *const *leaves, int leaf_count, int64_t count)
{
    int64_t per_tile = REDUCTION_TILE_BYTES / reduction->element;
    for (int64_t done = 0; done < count; done += per_tile) {
        int64_t offset = done * reduction->element;
        fold_tile(reduction, out + offset, leaves, leaf_count, offset,
                  min64(per_tile, count - done));
    }
}
