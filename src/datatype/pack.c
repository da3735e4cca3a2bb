/* Moving a range of a stream between its places in memory and a packed buffer.
 *
 * No state is kept between calls: the start of a range is found by a division in each strip and a
 * binary search in each layout. A range is then part of an item, whole items, and part of an item.
 * Whole items need no such arithmetic, and go to the loops in runs.c in as few calls as can be. */
#include "datatype/pack.h"

#include "datatype/runs.h"

enum pack_direction {
    PACK,
    UNPACK,
    MIRROR,  /* from memory to the same places at another base */
    COMBINE, /* as UNPACK, through an operation's kernel */
};

/* The other side of a move. */
struct pack_cursor {
    char *packed;
    enum pack_direction direction;
    int64_t distance;  /* for MIRROR: from each byte to its image */
    op_kernel *kernel; /* for COMBINE */
    int size_shift;    /* likewise: the kernel's elements have 2 to the power of this bytes */
};

static void move_whole_strip(struct pack_cursor *cursor, const struct strip *strip,
                             const int64_t *places, char *base);

ALWAYS_INLINE void move_run(struct pack_cursor *cursor, char *memory, int64_t bytes)
{
    char *other =
        cursor->direction == MIRROR ? address_plus(memory, cursor->distance) : cursor->packed;
    cursor->packed = address_plus(cursor->packed, bytes);
    if (cursor->direction == COMBINE)
        cursor->kernel(memory, other, memory, bytes >> cursor->size_shift);
    else if (cursor->direction == UNPACK)
        run_copy(memory, other, bytes);
    else
        run_copy(other, memory, bytes);
}

static NOINLINE void combine_runs(const struct pack_cursor *cursor, struct run_places memory,
                                  struct run_places packed, int64_t rows, int64_t count,
                                  int64_t bytes)
{
    op_kernel *kernel = cursor->kernel;
    int64_t elements = bytes >> cursor->size_shift;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < count; i++) {
            char *inout = address_plus(run_at(memory, i), row * memory.row_stride);
            kernel(inout, run_at(packed, i) + row * packed.row_stride, inout, elements);
        }
}

/* Leaves the cursor where it is. */
ALWAYS_INLINE void move_runs(const struct pack_cursor *cursor, struct run_places memory,
                             struct run_places other, int64_t rows, int64_t count, int64_t bytes)
{
    if (cursor->direction == MIRROR) {
        other = memory;
        other.base = address_plus(memory.base, cursor->distance);
    }
    if (cursor->direction == COMBINE)
        combine_runs(cursor, memory, other, rows, count, bytes);
    else
        runs_copy(cursor->direction == UNPACK ? &memory : &other,
                  cursor->direction == UNPACK ? &other : &memory, rows, count, bytes);
}

/* Neighbouring items of a strip. */
struct items {
    const struct strip *strip;
    char *base; /* of item 0, or of place 0 */
    const int64_t *places;
    int64_t count;
};

ALWAYS_INLINE struct items items_of(const struct strip *strip, const int64_t *places, char *base,
                                    int64_t first, int64_t count)
{
    int64_t displacement = strip_item_displacement(strip, NULL, places ? 0 : first);
    return (struct items){strip, address_plus(base, displacement), places ? places + first : NULL,
                          count};
}

static char *item_at(const struct items *items, int64_t i)
{
    return address_plus(items->base, (items->places ? items->places[i] : i) * items->strip->stride);
}

/* Takes each run of all the items in turn, so that every loop has one size of run. The cursor goes
 * over the first item. */
static void move_fields(struct pack_cursor *cursor, const struct items *items,
                        const struct layout *layout, char *base)
{
    for (const struct entry *entry = layout->entries; entry < layout->entries + layout->length;
         entry++) {
        const struct strip *field = &entry->strip;
        for (int64_t i = 0; i < field->count; i++) {
            char *at = address_plus(base, strip_item_displacement(field, NULL, i));
            if (field->inner) {
                move_fields(cursor, items, field->inner, at);
                continue;
            }
            move_runs(cursor, (struct run_places){at, items->places, items->strip->stride, 0},
                      (struct run_places){cursor->packed, NULL, items->strip->bytes, 0}, 1,
                      items->count, field->bytes);
            cursor->packed = address_plus(cursor->packed, field->bytes);
        }
    }
}

static int64_t records_at_once(const struct items *items)
{
    enum { BATCH_RECORDS = 64 };
    return min64(items->count, min64(PACK_BATCH_BYTES / items->strip->bytes, BATCH_RECORDS));
}

static void move_records(struct pack_cursor *cursor, const struct items *items)
{
    const struct strip *strip = items->strip;
    int64_t most = records_at_once(items);
    for (int64_t done = 0; done < items->count; done += most) {
        struct items batch = {strip, items->places ? items->base : item_at(items, done),
                              items->places ? items->places + done : NULL,
                              min64(most, items->count - done)};
        move_fields(cursor, &batch, strip->inner, batch.base);
        cursor->packed = address_plus(cursor->packed, (batch.count - 1) * strip->bytes);
    }
}

/* Each item is one strip of runs. If the items share cache lines, as the columns of a matrix do,
 * the loop goes across several of them, so that a line is fetched once. */
static void move_grid(struct pack_cursor *cursor, const struct items *items,
                      const struct strip *runs)
{
    enum { COLUMNS_AT_ONCE = 8 };
    int64_t stride = items->strip->stride, bytes = items->strip->bytes, done = 0;
    char *first = address_plus(items->base, runs->displacement);
    if (stride > 0 && stride < CACHE_LINE && runs->stride >= CACHE_LINE)
        for (int64_t columns; (columns = min64(COLUMNS_AT_ONCE, items->count - done)) > 1;
             done += columns)
            move_runs(
                cursor,
                (struct run_places){address_plus(first, done * stride), NULL, stride, runs->stride},
                (struct run_places){address_plus(cursor->packed, done * bytes), NULL, bytes,
                                    runs->bytes},
                runs->count, columns, runs->bytes);
    if (done < items->count)
        move_runs(
            cursor,
            (struct run_places){address_plus(first, done * stride), NULL, runs->stride, stride},
            (struct run_places){address_plus(cursor->packed, done * bytes), NULL, runs->bytes,
                                bytes},
            items->count - done, runs->count, runs->bytes);
    cursor->packed = address_plus(cursor->packed, items->count * bytes);
}

ALWAYS_INLINE void move_entries_towards(struct pack_cursor *cursor, enum pack_direction direction,
                                        const struct entry *entry, const struct entry *end,
                                        char *base)
{
    struct pack_cursor own = *cursor;
    own.direction = direction;
    for (; entry < end; entry++) {
        if (likely(strip_is_run(&entry->strip))) {
            move_run(&own, address_plus(base, entry->strip.displacement), entry->strip.bytes);
        } else {
            cursor->packed = own.packed;
            move_whole_strip(cursor, &entry->strip, NULL, base);
            own.packed = cursor->packed;
        }
    }
    cursor->packed = own.packed;
}

/* The common directions have loops of their own, whose cursor stays in registers. */
static void move_entries(struct pack_cursor *cursor, const struct entry *entry,
                         const struct entry *end, char *base)
{
    if (cursor->direction == PACK)
        move_entries_towards(cursor, PACK, entry, end, base);
    else if (cursor->direction == UNPACK)
        move_entries_towards(cursor, UNPACK, entry, end, base);
    else
        move_entries_towards(cursor, cursor->direction, entry, end, base);
}

ALWAYS_INLINE void move_whole_layout(struct pack_cursor *cursor, const struct layout *layout,
                                     char *base)
{
    if (layout->length == 1)
        move_whole_strip(cursor, &layout->entries->strip, layout->places, base);
    else
        move_entries(cursor, layout->entries, layout->entries + layout->length, base);
}

/* A call of a loop costs as much as copying this many runs one by one. */
enum { RUNS_PER_CALL = 4 };

static NOINLINE void move_layouts(struct pack_cursor *cursor, const struct items *items)
{
    const struct layout *inner = items->strip->inner;
    const struct strip *first = &inner->entries->strip;
    if (inner->length == 1 && !first->inner && first->count >= RUNS_PER_CALL && !inner->places &&
        !items->places)
        move_grid(cursor, items, first);
    else if (inner->run_count <= RECORD_RUNS &&
             records_at_once(items) * inner->length >= RUNS_PER_CALL * inner->run_count)
        move_records(cursor, items);
    else
        for (int64_t i = 0; i < items->count; i++)
            move_whole_layout(cursor, inner, item_at(items, i));
}

ALWAYS_INLINE void move_items(struct pack_cursor *cursor, struct items items)
{
    const struct strip *strip = items.strip;
    if (strip->inner && items.count == 1) {
        move_whole_layout(cursor, strip->inner, item_at(&items, 0));
    } else if (strip->inner) {
        move_layouts(cursor, &items);
    } else {
        char *packed = cursor->packed;
        cursor->packed = address_plus(packed, items.count * strip->bytes);
        move_runs(cursor, (struct run_places){items.base, items.places, strip->stride, 0},
                  (struct run_places){packed, NULL, strip->bytes, 0}, 1, items.count, strip->bytes);
    }
}

static void move_whole_strip(struct pack_cursor *cursor, const struct strip *strip,
                             const int64_t *places, char *base)
{
    move_items(cursor, items_of(strip, places, base, 0, strip->count));
}

static void move_range(struct pack_cursor *cursor, const struct strip_range *range);

/* Less than a whole layout. */
static void move_part_of_layout(struct pack_cursor *cursor, const struct layout *layout,
                                int64_t base, int64_t offset, int64_t bytes)
{
    const struct entry *first = layout_find(layout, offset),
                       *last = layout_find(layout, offset + bytes - 1);
    int64_t head = first < last ? first[1].start - offset : bytes;
    move_range(cursor, &(struct strip_range){&first->strip, base, offset - first->start, head,
                                             layout->places});
    if (first == last)
        return;
    move_entries(cursor, first + 1, last, address_plus(NULL, base));
    move_range(cursor,
               &(struct strip_range){&last->strip, base, 0, offset + bytes - last->start, NULL});
}

static NOINLINE void move_part_of_item(struct pack_cursor *cursor, const struct strip_range *range,
                                       int64_t index, int64_t offset, int64_t bytes)
{
    const struct strip *strip = range->strip;
    char *item = address_plus(address_plus(NULL, range->base),
                              strip_item_displacement(strip, range->places, index));
    if (strip->inner)
        move_part_of_layout(cursor, strip->inner, (intptr_t)item, offset, bytes);
    else
        move_run(cursor, address_plus(item, offset), bytes);
}

static void move_range(struct pack_cursor *cursor, const struct strip_range *range)
{
    int64_t each = range->strip->bytes, bytes = range->bytes, index = 0;
    if (range->offset > 0) {
        int64_t skipped = range->offset % each, head = skipped ? min64(bytes, each - skipped) : 0;
        index = range->offset / each;
        if (head)
            move_part_of_item(cursor, range, index++, skipped, head);
        bytes -= head;
    }
    int64_t whole = bytes <= each ? bytes == each : bytes / each, tail = bytes - whole * each;
    if (whole)
        move_items(cursor, items_of(range->strip, range->places, address_plus(NULL, range->base),
                                    index, whole));
    if (tail)
        move_part_of_item(cursor, range, index + whole, 0, tail);
}

static bool move_part(void *cursor, const struct strip_range *part)
{
    move_range(cursor, part);
    return true;
}

static inline void move_stream(struct pack_cursor cursor, const struct datatype *type,
                               const void *base, int64_t offset, int64_t bytes)
{
    struct strip_range range = {&type->stream, (intptr_t)base, offset, bytes, NULL};
    if (unlikely(strip_is_deep(&type->stream)))
        strip_walk(range, move_part, &cursor);
    else
        move_range(&cursor, &range);
}

void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes)
{
    if (bytes == 0)
        return;
    if (type->is_contiguous)
        memmove(packed, address_plus(base, type->true_lb + offset), bytes);
    else
        move_stream((struct pack_cursor){.packed = packed, PACK}, type, base, offset, bytes);
}

void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes)
{
    if (bytes == 0)
        return;
    if (type->is_contiguous)
        memmove(address_plus(base, type->true_lb + offset), packed, bytes);
    else
        move_stream((struct pack_cursor){.packed = (char *)packed, UNPACK}, type, base, offset,
                    bytes);
}

void datatype_mirror(const struct datatype *type, void *to, const void *from, int64_t bytes)
{
    int64_t distance = (int64_t)((uintptr_t)to - (uintptr_t)from);
    move_stream((struct pack_cursor){.direction = MIRROR, distance}, type, from, 0, bytes);
}

void datatype_combine(op_kernel *kernel, const struct datatype *type, void *base, int64_t offset,
                      const void *packed, int64_t bytes)
{
    int size_shift = ceil_log2(type->uniform->size);
    if (type->is_contiguous) {
        char *inout = address_plus(base, type->true_lb + offset);
        kernel(inout, packed, inout, bytes >> size_shift);
    } else {
        move_stream((struct pack_cursor){(char *)packed, COMBINE, 0, kernel, size_shift}, type,
                    base, offset, bytes);
    }
}
