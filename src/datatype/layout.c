#include "datatype/layout.h"

#include "base/memory.h"

#include <stdlib.h>

/* Equal runs are left unmerged, for the gather kernels, unless this many would merge into each. */
enum { MERGE_GAIN = 8 };

static void release_onto(struct layout **released, struct layout *layout)
{
    if (layout && atomic_fetch_sub_explicit(&layout->references, 1, memory_order_acq_rel) == 1) {
        layout->next_released = *released;
        *released = layout;
    }
}

void layout_release(struct layout *layout)
{
    struct layout *released = NULL;
    for (release_onto(&released, layout); (layout = released); free(layout)) {
        released = layout->next_released;
        for (int64_t i = 0; layout->depth > 1 && i < layout->length; i++)
            release_onto(&released, layout->entries[i].strip.inner);
    }
}

static size_t layout_bytes(int64_t length, size_t each)
{
    return sizeof(struct layout) + (size_t)length * each;
}

static struct layout_jump jump_further(struct layout_jump jump)
{
    const struct layout_jump *next = &jump.to->inner->jump;
    return (struct layout_jump){next->to, jump.links + next->links, jump.start + next->start,
                                jump.base + jump.to->displacement + next->base};
}

/* Into a deepest entry; and on over the next two jumps, if they are equally long. */
static struct layout_jump choose_jump(const struct layout *layout)
{
    const struct entry *entry = layout->entries;
    while (!entry->strip.inner || entry->strip.inner->depth < layout->depth - 1)
        entry++;
    if (entry->strip.count > 1)
        return (struct layout_jump){0};
    struct layout_jump step = {&entry->strip, 1, entry->start, 0};
    const struct layout_jump *next = &entry->strip.inner->jump;
    return next->to && next->links == next->to->inner->jump.links ? jump_further(jump_further(step))
                                                                  : step;
}

/* Fills a layout with the strips, and returns a strip with that as its only item. */
static struct strip list_strips(struct layout *layout, const struct strip *strips, int64_t length)
{
    int64_t bytes = 0, runs = 0, inner_depth = 0;
    uint64_t edge_bits = 0;
    for (int64_t i = 0; i < length; i++) {
        layout->entries[i] = (struct entry){strips[i], bytes};
        bytes += strips[i].count * strips[i].bytes;
        runs += strip_run_count(&strips[i]);
        edge_bits |= strip_edge_bits(&strips[i]);
        inner_depth = max64(inner_depth, strips[i].inner ? strips[i].inner->depth : 0);
    }
    *layout = (struct layout){.references = 1,
                              .is_record = inner_depth == 0 && runs <= RECORD_RUNS,
                              .length = length,
                              .depth = inner_depth + 1,
                              .run_count = runs,
                              .edge_bits = edge_bits};
    if (inner_depth > 0)
        layout->jump = choose_jump(layout);
    return (struct strip){0, 1, 0, bytes, layout};
}

static struct strip list_equal_runs(struct layout *layout, const struct strip *runs, int64_t length)
{
    int64_t *displacements = (int64_t *)layout->entries;
    uint64_t edge_bits = runs->bytes;
    for (int64_t i = 0; i < length; i++)
        edge_bits |= displacements[i] = runs[i].displacement;
    *layout = (struct layout){.references = 1,
                              .length = length,
                              .depth = 1,
                              .run_count = length,
                              .edge_bits = edge_bits,
                              .run_bytes = runs->bytes};
    return (struct strip){0, 1, 0, length * runs->bytes, layout};
}

/* The same bytes as a strip whose items go on at the right places when it is repeated `stride`
 * apart. */
static struct strip fit_to_stride(struct strip strip, int64_t stride)
{
    int64_t span;
    if (strip.count > 1 && !__builtin_mul_overflow(strip.count, strip.stride, &span) &&
        span == stride)
        return strip;
    if (strip.count > 1)
        strip = list_strips(memory_new(layout_bytes(1, sizeof(struct entry))), &strip, 1);
    strip.stride = stride;
    return strip;
}

struct strip strip_repeat_any(struct strip strip, int64_t count, int64_t stride)
{
    if (count == 0)
        strip_release(&strip);
    if (count == 1 || strip.bytes == 0)
        return strip;
    strip = fit_to_stride(strip, stride);
    strip.count *= count;
    if (!strip.inner && strip.stride == strip.bytes)
        return strip_run(strip.displacement, strip.count * strip.bytes);
    return strip;
}

struct strip strip_tile(const struct strip *strip, int64_t stride)
{
    return fit_to_stride(strip_share(strip), stride);
}

static bool are_alike(const struct strip *strips, int64_t length)
{
    for (int64_t i = 1; i < length; i++)
        if (strips[i].count != strips->count || strips[i].stride != strips->stride ||
            strips[i].bytes != strips->bytes || strips[i].inner != strips->inner)
            return false;
    return true;
}

/* Wraps around, like the addresses that it is added to. */
static int64_t step_after(const struct strip *strip)
{
    return (int64_t)((uint64_t)strip[1].displacement - (uint64_t)strip[0].displacement);
}

static bool are_regular(const struct strip *strips, int64_t length)
{
    for (int64_t i = 1; i + 1 < length; i++)
        if (step_after(&strips[i]) != step_after(strips))
            return false;
    return are_alike(strips, length);
}

static struct strip join_regular(struct strip *strips, int64_t length)
{
    int64_t step = length > 1 ? step_after(strips) : 0;
    for (int64_t i = 1; i < length; i++)
        strip_release(&strips[i]);
    return strip_repeat(strips[0], length, step);
}

static bool continues(const struct strip *first, const struct strip *second)
{
    return strip_is_run(first) && strip_is_run(second) &&
           first->displacement + first->bytes == second->displacement;
}

static bool suit_gather(const struct strip *strips, int64_t length)
{
    if (length <= RECORD_RUNS || !strip_is_run(strips) || !are_alike(strips, length))
        return false;
    int64_t merged_length = 1;
    for (int64_t i = 1; i < length; i++)
        merged_length += !continues(&strips[i - 1], &strips[i]);
    return merged_length * MERGE_GAIN > length;
}

/* Returns the new length. */
static int64_t merge_neighbours(struct strip *strips, int64_t length)
{
    int64_t last = 0;
    for (int64_t i = 1; i < length; i++)
        if (continues(&strips[last], &strips[i]))
            strips[last].bytes += strips[i].bytes;
        else
            strips[++last] = strips[i];
    return last + 1;
}

bool strip_join(struct strip *strips, int64_t length, struct strip *joined)
{
    *joined = (struct strip){0};
    if (length == 0)
        return true;
    if (!suit_gather(strips, length))
        length = merge_neighbours(strips, length);
    if (are_regular(strips, length)) {
        *joined = join_regular(strips, length);
        return true;
    }
    bool gather = suit_gather(strips, length);
    struct layout *layout =
        malloc(layout_bytes(length, gather ? sizeof(int64_t) : sizeof(struct entry)));
    if (!layout) {
        for (int64_t i = 0; i < length; i++)
            strip_release(&strips[i]);
        return false;
    }
    *joined = (gather ? list_equal_runs : list_strips)(layout, strips, length);
    return true;
}

const struct entry *layout_find(const struct layout *layout, int64_t offset)
{
    int64_t low = 0, high = offset ? layout->length : 1;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (layout->entries[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return &layout->entries[low];
}
