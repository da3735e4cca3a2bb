/* Listing where a range of a stream lies. Each step returns false once the list is full. */
#include "datatype/datatype.h"

struct fragment_listing {
    struct datatype_fragment *fragments;
    int length, room;
    int64_t covered;
};

static bool list_range(struct fragment_listing *listing, struct strip_range range);

ALWAYS_INLINE bool list_run(struct fragment_listing *listing, int64_t displacement, int64_t bytes)
{
    struct datatype_fragment *last =
        listing->length ? &listing->fragments[listing->length - 1] : NULL;
    if (last && last->displacement + last->bytes == displacement)
        last->bytes += bytes;
    else if (listing->length < listing->room)
        listing->fragments[listing->length++] = (struct datatype_fragment){displacement, bytes};
    else
        return false;
    listing->covered += bytes;
    return true;
}

static bool list_layout(struct fragment_listing *listing, const struct layout *layout, int64_t base,
                        int64_t offset, int64_t bytes)
{
    const struct entry *entry = layout_find(layout, offset);
    for (offset -= entry->start; bytes > 0; entry++, offset = 0) {
        const struct strip *strip = &entry->strip;
        int64_t part = min64(bytes, strip->count * strip->bytes - offset);
        if (!(strip_is_run(strip)
                  ? list_run(listing, base + strip->displacement + offset, part)
                  : list_range(listing,
                               (struct strip_range){strip, base, offset, part, layout->places})))
            return false;
        bytes -= part;
    }
    return true;
}

/* Lists whole runs of a strip from `index` on, with the list's end in registers. Leaves the last
 * run of the range, and what finds no room, to the caller. Returns how many it took. */
static int64_t list_whole_runs(struct fragment_listing *listing, const struct strip_range *range,
                               int64_t index)
{
    const struct strip strip = *range->strip;
    int64_t count = min64((range->bytes - 1) / strip.bytes, listing->room - listing->length);
    struct datatype_fragment *last = &listing->fragments[listing->length - 1];
    int64_t end = last->displacement + last->bytes, base = range->base;
    for (int64_t i = index; i < index + count; i++) {
        int64_t at = base + strip_item_displacement(&strip, range->places, i);
        if (unlikely(at == end))
            last->bytes += strip.bytes;
        else
            *++last = (struct datatype_fragment){at, strip.bytes};
        end = at + strip.bytes;
    }
    listing->length = (int)(last + 1 - listing->fragments);
    listing->covered += count * strip.bytes;
    return count;
}

static bool list_range(struct fragment_listing *listing, struct strip_range range)
{
    const struct strip *strip = range.strip;
    int64_t index = range.offset < strip->bytes ? 0 : range.offset / strip->bytes;
    for (range.offset -= index * strip->bytes; range.bytes > 0; index++, range.offset = 0) {
        int64_t item = range.base + strip_item_displacement(strip, range.places, index);
        int64_t part = min64(range.bytes, strip->bytes - range.offset);
        if (!(strip->inner ? list_layout(listing, strip->inner, item, range.offset, part)
                           : list_run(listing, item + range.offset, part)))
            return false;
        range.bytes -= part;
        if (!strip->inner && range.bytes > strip->bytes) {
            int64_t runs = list_whole_runs(listing, &range, index + 1);
            index += runs;
            range.bytes -= runs * strip->bytes;
        }
    }
    return true;
}

static bool list_part(void *listing, const struct strip_range *part)
{
    return list_range(listing, *part);
}

int datatype_fragments(const struct datatype *type, int64_t offset, int64_t bytes,
                       struct datatype_fragment *fragments, int room, int64_t *covered)
{
    struct fragment_listing listing = {fragments, 0, room, 0};
    if (bytes > 0 && type->is_contiguous)
        list_run(&listing, type->true_lb + offset, bytes);
    else if (bytes > 0)
        strip_walk((struct strip_range){&type->stream, 0, offset, bytes, NULL}, list_part,
                   &listing);
    *covered = listing.covered;
    return listing.length;
}
