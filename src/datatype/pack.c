/* Moving a range of a stream between its places in memory and a packed buffer.
 *
 * No state is kept between calls: the start of a range is found by a division in each strip and a
 * binary search in each layout. A range is then part of an item, whole items, and part of an item,
 * and the whole items go to the loops in runs.c. */
#include "datatype/datatype.h"
#include "datatype/runs.h"

enum pack_direction { PACK, UNPACK };

/* The stream bytes that are handled at a time, where they have to stay in the first-level cache. */
enum { PACK_BATCH_BYTES = 4 * KIB };

/* The packed side of a move. */
struct pack_cursor {
    char *packed;
    enum pack_direction direction;
};

static void move_strip(struct pack_cursor *cursor, const struct strip *strip, char *base,
                       int64_t offset, int64_t bytes);

ALWAYS_INLINE void move_run(struct pack_cursor *cursor, char *memory, int64_t bytes)
{
    char *packed = cursor->packed;
    cursor->packed += bytes;
    run_copy(cursor->direction == PACK ? packed : memory,
             cursor->direction == PACK ? memory : packed, bytes);
}

static void move_strided(enum pack_direction direction, char *packed, int64_t packed_stride,
                         char *memory, int64_t stride, int64_t count, int64_t bytes)
{
    if (direction == PACK)
        runs_copy_strided(packed, packed_stride, memory, stride, count, bytes);
    else
        runs_copy_strided(memory, stride, packed, packed_stride, count, bytes);
}

static void move_equal_runs(struct pack_cursor *cursor, const struct layout *layout, char *base,
                            int64_t offset, int64_t bytes)
{
    int64_t run = layout->run_bytes, skipped = offset % run;
    const int64_t *displacements = layout_displacements(layout) + offset / run;
    if (skipped) {
        int64_t head = min64(bytes, run - skipped);
        move_run(cursor, address_plus(base, *displacements++ + skipped), head);
        bytes -= head;
    }
    int64_t whole = bytes / run, tail = bytes % run;
    if (cursor->direction == PACK)
        runs_gather(cursor->packed, base, displacements, whole, run);
    else
        runs_scatter(base, displacements, cursor->packed, whole, run);
    cursor->packed += whole * run;
    if (tail)
        move_run(cursor, address_plus(base, displacements[whole]), tail);
}

static void move_entries(struct pack_cursor *cursor, const struct layout *layout, char *base,
                         int64_t offset, int64_t bytes)
{
    const struct entry *entry = layout_find(layout, offset);
    for (offset -= entry->start; bytes > 0; entry++, offset = 0) {
        const struct strip *strip = &entry->strip;
        int64_t part = min64(bytes, strip->count * strip->bytes - offset);
        if (strip_is_run(strip))
            move_run(cursor, address_plus(base, strip->displacement + offset), part);
        else
            move_strip(cursor, strip, base, offset, part);
        bytes -= part;
    }
}

/* A range that lies within the one item at `item`. */
static void move_in_item(struct pack_cursor *cursor, const struct strip *strip, char *item,
                         int64_t offset, int64_t bytes)
{
    if (!strip->inner)
        move_run(cursor, address_plus(item, offset), bytes);
    else if (strip->inner->run_bytes)
        move_equal_runs(cursor, strip->inner, item, offset, bytes);
    else
        move_entries(cursor, strip->inner, item, offset, bytes);
}

/* Takes each field of all the records in turn, so that every loop has one size of run. */
static void move_records(struct pack_cursor *cursor, const struct strip *strip, char *first,
                         int64_t count)
{
    char *packed = cursor->packed;
    for (int64_t i = 0; i < strip->inner->length; i++) {
        const struct strip *field = &strip->inner->entries[i].strip;
        for (int64_t run = 0; run < field->count; run++, packed += field->bytes)
            move_strided(cursor->direction, packed, strip->bytes,
                         address_plus(first, field->displacement + run * field->stride),
                         strip->stride, count, field->bytes);
    }
    cursor->packed += count * strip->bytes;
}

static void move_items(struct pack_cursor *cursor, const struct strip *strip, char *first,
                       int64_t count)
{
    enum { LEAST_BATCH = 4, BATCH_RECORDS = 64 };
    if (!strip->inner) {
        move_strided(cursor->direction, cursor->packed, strip->bytes, first, strip->stride, count,
                     strip->bytes);
        cursor->packed += count * strip->bytes;
    } else if (strip->inner->is_record && count >= LEAST_BATCH &&
               strip->bytes <= PACK_BATCH_BYTES / LEAST_BATCH) {
        int64_t batch = min64(PACK_BATCH_BYTES / strip->bytes, BATCH_RECORDS);
        for (int64_t i = 0; i < count; i += batch)
            move_records(cursor, strip, address_plus(first, i * strip->stride),
                         min64(batch, count - i));
    } else {
        for (int64_t i = 0; i < count; i++)
            move_in_item(cursor, strip, address_plus(first, i * strip->stride), 0, strip->bytes);
    }
}

static void move_strip(struct pack_cursor *cursor, const struct strip *strip, char *base,
                       int64_t offset, int64_t bytes)
{
    char *item = address_plus(base, strip->displacement);
    if (offset >= strip->bytes) {
        item = address_plus(item, offset / strip->bytes * strip->stride);
        offset %= strip->bytes;
    }
    if (offset > 0 || bytes <= strip->bytes) {
        int64_t head = min64(bytes, strip->bytes - offset);
        move_in_item(cursor, strip, item, offset, head);
        item = address_plus(item, strip->stride);
        bytes -= head;
        if (bytes == 0)
            return;
    }
    int64_t whole = bytes / strip->bytes, tail = bytes % strip->bytes;
    move_items(cursor, strip, item, whole);
    if (tail)
        move_in_item(cursor, strip, address_plus(item, whole * strip->stride), 0, tail);
}

static bool move_part(void *cursor, const struct strip_range *part)
{
    move_strip(cursor, part->strip, address_plus(NULL, part->base), part->offset, part->bytes);
    return true;
}

static inline void move_stream(struct pack_cursor *cursor, const struct strip *stream, char *base,
                               int64_t offset, int64_t bytes)
{
    if (unlikely(strip_is_deep(stream)))
        strip_walk((struct strip_range){stream, (intptr_t)base, offset, bytes}, move_part, cursor);
    else
        move_strip(cursor, stream, base, offset, bytes);
}

void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes)
{
    if (bytes == 0)
        return;
    if (type->is_contiguous)
        memmove(packed, address_plus(base, type->true_lb + offset), bytes);
    else
        move_stream(&(struct pack_cursor){packed, PACK}, &type->stream, (char *)base, offset,
                    bytes);
}

void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes)
{
    if (bytes == 0)
        return;
    if (type->is_contiguous)
        memmove(address_plus(base, type->true_lb + offset), packed, bytes);
    else
        move_stream(&(struct pack_cursor){(char *)packed, UNPACK}, &type->stream, base, offset,
                    bytes);
}

static NOINLINE void copy_through_buffer(void *to, const struct datatype *to_type, const void *from,
                                         const struct datatype *from_type, int64_t bytes)
{
    char buffer[PACK_BATCH_BYTES];
    for (int64_t offset = 0; offset < bytes; offset += PACK_BATCH_BYTES) {
        int64_t part = min64(PACK_BATCH_BYTES, bytes - offset);
        datatype_pack(from_type, from, offset, buffer, part);
        datatype_unpack(to_type, to, offset, buffer, part);
    }
}

void datatype_copy(void *to, const struct datatype *to_type, const void *from,
                   const struct datatype *from_type, int64_t bytes)
{
    if (to_type->is_contiguous)
        datatype_pack(from_type, from, 0, address_plus(to, to_type->true_lb), bytes);
    else if (from_type->is_contiguous)
        datatype_unpack(to_type, to, 0, address_plus(from, from_type->true_lb), bytes);
    else
        copy_through_buffer(to, to_type, from, from_type, bytes);
}
