/* Listing where a range of a stream lies. Each step returns false once the list is full. */
#include "datatype/datatype.h"

struct fragment_listing {
    struct datatype_fragment *fragments;
    int length, room;
    int64_t covered;
};

static bool list_strip(struct fragment_listing *listing, const struct strip *strip, int64_t base,
                       int64_t offset, int64_t bytes);

static bool list_run(struct fragment_listing *listing, int64_t displacement, int64_t bytes)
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

static bool list_equal_runs(struct fragment_listing *listing, const struct layout *layout,
                            int64_t base, int64_t offset, int64_t bytes)
{
    const int64_t *displacement = layout_displacements(layout) + offset / layout->run_bytes;
    for (offset %= layout->run_bytes; bytes > 0; displacement++, offset = 0) {
        int64_t part = min64(bytes, layout->run_bytes - offset);
        if (!list_run(listing, base + *displacement + offset, part))
            return false;
        bytes -= part;
    }
    return true;
}

static bool list_layout(struct fragment_listing *listing, const struct layout *layout, int64_t base,
                        int64_t offset, int64_t bytes)
{
    if (layout->run_bytes)
        return list_equal_runs(listing, layout, base, offset, bytes);
    const struct entry *entry = layout_find(layout, offset);
    for (offset -= entry->start; bytes > 0; entry++, offset = 0) {
        int64_t part = min64(bytes, entry->strip.count * entry->strip.bytes - offset);
        if (!list_strip(listing, &entry->strip, base, offset, part))
            return false;
        bytes -= part;
    }
    return true;
}

static bool list_strip(struct fragment_listing *listing, const struct strip *strip, int64_t base,
                       int64_t offset, int64_t bytes)
{
    int64_t index = offset < strip->bytes ? 0 : offset / strip->bytes;
    for (offset -= index * strip->bytes; bytes > 0; index++, offset = 0) {
        int64_t item = base + strip->displacement + index * strip->stride;
        int64_t part = min64(bytes, strip->bytes - offset);
        if (!(strip->inner ? list_layout(listing, strip->inner, item, offset, part)
                           : list_run(listing, item + offset, part)))
            return false;
        bytes -= part;
    }
    return true;
}

static bool list_part(void *listing, const struct strip_range *part)
{
    return list_strip(listing, part->strip, part->base, part->offset, part->bytes);
}

int datatype_fragments(const struct datatype *type, int64_t offset, int64_t bytes,
                       struct datatype_fragment *fragments, int room, int64_t *covered)
{
    struct fragment_listing listing = {fragments, 0, room, 0};
    if (bytes > 0 && type->is_contiguous)
        list_run(&listing, type->true_lb + offset, bytes);
    else if (bytes > 0)
        strip_walk((struct strip_range){&type->stream, 0, offset, bytes}, list_part, &listing);
    *covered = listing.covered;
    return listing.length;
}
