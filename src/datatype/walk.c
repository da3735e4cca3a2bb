/* A type that is built in a loop can nest layouts by the thousand. This walks the deep ones with a
 * stack on the heap, so that the callers' recursion sees only the last few levels. */
#include "datatype/layout.h"

#include "base/memory.h"

#include <stdlib.h>

/* Takes from the front of a range a part that lies within one strip further inside. */
static struct strip_range descend(struct strip_range *range)
{
    const struct strip *strip = range->strip;
    const struct layout_jump *jump = &strip->inner->jump;
    int64_t index = range->offset / strip->bytes, offset = range->offset % strip->bytes;
    /* Wraps around, like the addresses that it is added to. */
    uint64_t item = (uint64_t)range->base + strip_item_displacement(strip, range->places, index);
    struct strip_range head;
    if (jump->to && offset >= jump->start &&
        range->bytes <= jump->to->bytes - (offset - jump->start)) {
        head = (struct strip_range){jump->to, (int64_t)(item + jump->base), offset - jump->start, 0,
                                    NULL};
    } else {
        const struct entry *entry = layout_find(strip->inner, offset);
        head = (struct strip_range){&entry->strip, (int64_t)item, offset - entry->start, 0,
                                    strip->inner->places};
    }
    head.bytes = min64(range->bytes, head.strip->count * head.strip->bytes - head.offset);
    range->offset += head.bytes;
    range->bytes -= head.bytes;
    return head;
}

/* False if the visitor ended it. */
static bool walk(struct strip_range range, strip_visitor *visit, void *context)
{
    struct strip_range *rests = NULL; /* of the outer ranges, innermost last */
    bool goes_on;
    for (int64_t count = 0, room = 0;; range = rests[--count]) {
        while (strip_is_deep(range.strip)) {
            struct strip_range head = descend(&range);
            if (range.bytes && count == room)
                rests = memory_resize(rests, room = 2 * room + 64, sizeof *rests);
            if (range.bytes)
                rests[count++] = range;
            range = head;
        }
        goes_on = visit(context, &range);
        if (!goes_on || count == 0)
            break;
    }
    free(rests);
    return goes_on;
}

/* In windows that double, so that a walk which ends early has not descended for the whole range. */
void strip_walk(struct strip_range range, strip_visitor *visit, void *context)
{
    int64_t end = range.offset + range.bytes;
    if (strip_is_deep(range.strip))
        range.bytes = min64(range.bytes, KIB);
    while (range.bytes && walk(range, visit, context)) {
        range.offset += range.bytes;
        int64_t left = end - range.offset;
        range.bytes = range.bytes < left / 2 ? 2 * range.bytes : left;
    }
}
