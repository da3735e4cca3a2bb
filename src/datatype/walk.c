/* A type that is built in a loop can nest layouts by the thousand. This walks the deep ones with a
 * stack on the heap, so that the callers' recursion sees only the last few levels. */
#include "datatype/layout.h"

#include "base/memory.h"

#include <stdlib.h>

/* Takes from the front of a range as much as lies within one entry of one item. */
static struct strip_range descend(struct strip_range *range)
{
    const struct strip *strip = range->strip;
    int64_t index = range->offset / strip->bytes, offset = range->offset % strip->bytes;
    const struct entry *entry = layout_find(strip->inner, offset);
    offset -= entry->start;
    int64_t bytes = min64(range->bytes, entry->strip.count * entry->strip.bytes - offset);
    range->offset += bytes;
    range->bytes -= bytes;
    /* Wraps around, like the addresses that it is added to. */
    uint64_t base = (uint64_t)range->base + strip->displacement + (uint64_t)index * strip->stride;
    return (struct strip_range){&entry->strip, (int64_t)base, offset, bytes};
}

void strip_walk(struct strip_range range, strip_visitor *visit, void *context)
{
    struct strip_range *rests = NULL; /* of the outer ranges, innermost last */
    for (int64_t count = 0, room = 0;;) {
        while (strip_is_deep(range.strip)) {
            struct strip_range head = descend(&range);
            if (range.bytes && count == room)
                rests = memory_resize(rests, room = 2 * room + 64, sizeof *rests);
            if (range.bytes)
                rests[count++] = range;
            range = head;
        }
        if (!visit(context, &range) || count == 0)
            break;
        range = rests[--count];
    }
    free(rests);
}
