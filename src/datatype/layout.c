#include "datatype/layout.h"

#include "base/memory.h"

#include <stdlib.h>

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

static size_t layout_bytes(int64_t length)
{
    return sizeof(struct layout) + (size_t)length * sizeof(struct entry);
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

/* Completes a layout whose entries have their strips, and makes it the only item of `whole`. */
ALWAYS_INLINE void complete(struct layout *layout, int64_t length, struct strip *whole)
{
    int64_t bytes = 0, runs = 0, inner_depth = 0;
    uint64_t edge_bits = 0;
    for (struct entry *entry = layout->entries; entry < layout->entries + length; entry++) {
        const struct strip *strip = &entry->strip;
        entry->start = bytes;
        if (likely(strip_is_run(strip))) {
            bytes += strip->bytes;
            runs++;
            edge_bits |= strip->displacement | strip->bytes;
            continue;
        }
        bytes += strip->count * strip->bytes;
        runs += strip_run_count(strip);
        edge_bits |= strip_edge_bits(strip);
        inner_depth = max64(inner_depth, strip->inner ? strip->inner->depth : 0);
    }
    atomic_init(&layout->references, 1);
    layout->length = length;
    layout->depth = inner_depth + 1;
    layout->run_count = runs;
    layout->edge_bits = edge_bits;
    layout->places = NULL;
    layout->jump = inner_depth > 0 ? choose_jump(layout) : (struct layout_jump){0};
    *whole = (struct strip){0, 1, 0, bytes, layout};
}

/* Makes it a strip of one item, with the same bytes. */
static void enclose(struct strip *strip)
{
    int64_t displacement = strip->displacement;
    struct layout *layout = memory_new(layout_bytes(1));
    layout->entries->strip =
        (struct strip){0, strip->count, strip->stride, strip->bytes, strip->inner};
    complete(layout, 1, strip);
    strip->displacement = displacement;
}

void strip_tile(struct strip *strip, int64_t stride)
{
    int64_t span;
    if (strip->count > 1 && !__builtin_mul_overflow(strip->count, strip->stride, &span) &&
        span == stride)
        return;
    if (strip->count > 1)
        enclose(strip);
    strip->stride = stride;
}

void strip_repeat_any(struct strip *strip, int64_t count, int64_t stride)
{
    if (count == 0)
        strip_release(strip);
    if (count == 1 || strip->bytes == 0)
        return;
    strip_tile(strip, stride);
    strip->count *= count;
    if (!strip->inner && strip->stride == strip->bytes)
        *strip = strip_run(strip->displacement, strip->count * strip->bytes);
}

void strip_place(struct strip *strip, const struct place_list *list)
{
    if (strip->count > 1)
        enclose(strip);
    uint64_t edge_bits = strip->inner ? strip->inner->edge_bits : (uint64_t)strip->bytes;
    strip->count = list->count;
    strip->stride = list->stride;
    enclose(strip);
    strip->inner->places = list->places;
    strip->inner->edge_bits = edge_bits | list->bits * list->stride;
}

struct strip_list strip_list_start(int64_t room)
{
    struct layout *layout = malloc(layout_bytes(room));
    return (struct strip_list){layout, layout ? layout->entries : NULL, room};
}

/* Wraps around, like the addresses that it is added to. */
static int64_t step_after(const struct entry *entry)
{
    return (int64_t)((uint64_t)entry[1].strip.displacement - (uint64_t)entry->strip.displacement);
}

/* Whether they are copies of one strip, at a constant step. */
static bool are_regular(const struct entry *entries, int64_t length)
{
    const struct strip *first = &entries->strip;
    for (int64_t i = 1; i < length; i++) {
        const struct strip *strip = &entries[i].strip;
        if (strip->bytes != first->bytes || strip->count != first->count ||
            strip->stride != first->stride || strip->inner != first->inner ||
            step_after(&entries[i - 1]) != step_after(entries))
            return false;
    }
    return true;
}

static void join_regular(struct entry *entries, int64_t length, struct strip *joined)
{
    *joined = length > 0 ? entries->strip : (struct strip){0};
    if (length > 1)
        strip_repeat(joined, length, step_after(entries));
    for (int64_t i = 1; i < length; i++)
        strip_release(&entries[i].strip);
}

void strip_list_finish(struct strip_list list, struct strip *joined)
{
    struct layout *layout = list.layout;
    int64_t length = list.end - layout->entries;
    if (are_regular(layout->entries, length)) {
        join_regular(layout->entries, length, joined);
        free(layout);
        return;
    }
    if (list.room > 2 * length)
        layout = memory_resize(layout, 1, layout_bytes(length));
    complete(layout, length, joined);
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
