/* Reductions as the algorithms see them: on packed elements, whatever the datatype.
 *
 * Every algorithm evaluates the same *rank tree*, which is why a result's bits depend on nothing
 * but the number of ranks. A range of ranks splits at the largest power of two below its length:
 *
 *     7 ranks:   ((0 1) (2 3)) ((4 5) 6)
 *
 * A scan evaluates the rank tree of its prefix. */
#ifndef HEARTH_COLL_REDUCTION_H
#define HEARTH_COLL_REDUCTION_H

#include "coll/collective.h"

/* reduction_fold works in tiles of this size, and so takes no larger elements. */
enum { REDUCTION_TILE_BYTES = 2 * KIB };

struct reduction {
    const struct collective *call;
    const char *input;
    char *output;    /* the same as `input` in a call that is in place, unless the type has gaps */
    int64_t element; /* bytes */
    op_kernel *kernel;
    struct staging *staging; /* only where there is no kernel */
};

bool reduction_begin_staging(struct reduction *reduction);
void reduction_end_staging(struct reduction *reduction, bool deliver);
void reduction_combine_staged(const struct reduction *reduction, char *out, const char *left,
                              const char *right, int64_t count);

/* The usual case. Returns false, having done nothing, unless a kernel can work on the buffers. */
ALWAYS_INLINE bool reduction_begin_contiguous(struct reduction *reduction,
                                              const struct collective *call)
{
    op_kernel *kernel =
        call->bytes && call->type->is_contiguous ? op_find_kernel(call->op, call->type) : NULL;
    if (likely(kernel))
        *reduction = (struct reduction){.call = call,
                                        .input = call->send.first.base,
                                        .output = call->receive.first.base,
                                        .element = call->type->size,
                                        .kernel = kernel};
    return kernel != NULL;
}

/* Returns false if there is no memory. */
static inline bool reduction_begin(struct reduction *reduction, const struct collective *call)
{
    if (reduction_begin_contiguous(reduction, call))
        return true;
    *reduction = (struct reduction){.call = call,
                                    .input = call->send.first.base,
                                    .output = call->receive.first.base,
                                    .element = call->bytes ? call->type->size : 1};
    return call->bytes == 0 || reduction_begin_staging(reduction);
}

/* With `deliver`, the output reaches the caller's buffer. */
static inline void reduction_end(struct reduction *reduction, bool deliver)
{
    if (unlikely(reduction->staging))
        reduction_end_staging(reduction, deliver);
}

/* out = left op right. `out` may be `right`, but not `left`. */
static inline void reduction_combine(const struct reduction *reduction, char *out, const char *left,
                                     const char *right, int64_t count)
{
    if (likely(reduction->kernel))
        reduction->kernel(out, left, right, count);
    else if (count > 0)
        reduction_combine_staged(reduction, out, left, right, count);
}

/* `result` is `count` elements of the whole result, from `offset` bytes on. Copies those that this
 * rank is to get, in a reduce, allreduce or reduce-scatter. */
ALWAYS_INLINE void reduction_deliver(const struct reduction *reduction, const char *result,
                                     int64_t offset, int64_t count)
{
    const struct collective *call = reduction->call;
    int64_t start = 0;
    if (call->kind == COLL_REDUCE_SCATTER)
        start = collective_share_start(call, call->comm->rank) * reduction->element;
    int64_t first = max64(offset, start);
    int64_t end = min64(offset + count * reduction->element, start + call->receive.first.bytes);
    if (first < end)
        copy_any(address_plus(reduction->output, first - start), result + (first - offset),
                 end - first);
}

void reduction_fold_in_tiles(const struct reduction *reduction, char *out,
                             const char *const *leaves, int leaf_count, int64_t count);

/* Evaluates the rank tree over one or more leaves, none of which overlaps `out`. */
static inline void reduction_fold(const struct reduction *reduction, char *out,
                                  const char *const *leaves, int leaf_count, int64_t count)
{
    if (leaf_count == 2)
        reduction_combine(reduction, out, leaves[0], leaves[1], count);
    else if (leaf_count == 1)
        copy_bytes(out, leaves[0], count * reduction->element);
    else
        reduction_fold_in_tiles(reduction, out, leaves, leaf_count, count);
}

#endif
