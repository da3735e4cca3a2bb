/* Where a type's bytes lie, with the types forgotten.
 *
 * A *run* is contiguous bytes. A *strip* is equal *items* at a constant stride, and an item is
 * either a run or a *layout*: a list of further strips. A column of a matrix is one strip of runs;
 * an array of structs is one strip whose item is a layout.
 *
 *     strip { count 3, stride 24, bytes 12, inner }     xxxxxxxx....xxxx........xxxxxxxx....
 *         inner: run { 0, 8 bytes }, run { 12, 4 }      '------ item 0 --------''-- item 1
 *
 * A layout may instead be a single strip whose items lie at listed *places*, as the cells on the
 * boundary of a mesh do.
 *
 *     places { 0, 3, 2, 6 }, strip { count 4, stride 4, bytes 4 }   0000....22221111........3333
 *
 * Layouts never change, and are shared by counting references, so their memory follows the
 * description of a type and not the number of its elements. */
#ifndef HEARTH_DATATYPE_LAYOUT_H
#define HEARTH_DATATYPE_LAYOUT_H

#include "base/compiler.h"

#include <stdatomic.h>

/* Holds one reference to `inner`. A strip of no bytes is all zeros. */
struct strip {
    int64_t displacement, count, stride;
    int64_t bytes;        /* of the stream, in each item */
    struct layout *inner; /* NULL if the items are runs */
};

struct entry {
    struct strip strip;
    int64_t start; /* stream bytes in the entries before it */
};

/* The most runs in a *record*: an item that is short enough to be copied field by field for many
 * items at once. A list of places is always longer. */
enum { RECORD_RUNS = 16 };

/* A type that grows in a loop is a *chain* of layouts, each once inside the next. A jump skips 1,
 * 3, 7, ... of its links, as in Myers's random-access stack, so any is found in logarithmic time.
 */
struct layout_jump {
    const struct strip *to; /* a strip of one item, some way inside; or NULL */
    int64_t links;
    int64_t start; /* of its stream, within this layout's */
    uint64_t base; /* that its displacement counts from. Wraps around, like addresses. */
};

struct layout {
    atomic_int references;
    int64_t length;
    int64_t depth;      /* 1 if it has no further layouts inside */
    int64_t run_count;  /* with those of the layouts inside */
    uint64_t edge_bits; /* see strip_edge_bits */
    struct layout_jump jump;
    struct layout *next_released;
    const int64_t *places; /* of the only entry's items, in strides; or NULL */
    struct entry entries[];
};

/* Where an item lies. Wraps around, like the addresses that it is added to. */
static inline int64_t strip_item_displacement(const struct strip *strip, const int64_t *places,
                                              int64_t index)
{
    return (int64_t)(strip->displacement +
                     (uint64_t)(places ? places[index] : index) * strip->stride);
}

static inline bool strip_is_run(const struct strip *strip)
{
    return strip->count == 1 && !strip->inner;
}

static inline int64_t strip_run_count(const struct strip *strip)
{
    return strip->count * (strip->inner ? strip->inner->run_count : 1);
}

/* No run begins or ends at a place with a lower bit than the lowest of these. */
static inline uint64_t strip_edge_bits(const struct strip *strip)
{
    return (uint64_t)(strip->displacement | (strip->count > 1 ? strip->stride : 0)) |
           (strip->inner ? strip->inner->edge_bits : (uint64_t)strip->bytes);
}

static inline struct strip strip_run(int64_t displacement, int64_t bytes)
{
    return bytes ? (struct strip){displacement, 1, 0, bytes, NULL} : (struct strip){0};
}

static inline struct strip strip_share(const struct strip *strip)
{
    if (strip->inner)
        atomic_fetch_add_explicit(&strip->inner->references, 1, memory_order_relaxed);
    return *strip;
}

void layout_release(struct layout *layout);

static inline void strip_release(struct strip *strip)
{
    if (strip->inner)
        layout_release(strip->inner);
    *strip = (struct strip){0};
}

void strip_repeat_any(struct strip *strip, int64_t count, int64_t stride);

/* Makes it `count` copies, `stride` apart. */
static inline void strip_repeat(struct strip *strip, int64_t count, int64_t stride)
{
    if (strip_is_run(strip) && stride == strip->bytes && count > 0)
        strip->bytes *= count;
    else
        strip_repeat_any(strip, count, stride);
}

/* Makes it copies without end, `stride` apart. Its count then means nothing. */
void strip_tile(struct strip *strip, int64_t stride);

/* More than RECORD_RUNS places, in strides. */
struct place_list {
    const int64_t *places;
    int64_t count, stride;
    uint64_t bits; /* no place has a lower bit than the lowest of these */
};

/* Makes it a copy at each place. The places have to last as long as the strip and its sharers. */
void strip_place(struct strip *strip, const struct place_list *list);

/* Joins strips one after another: start, add at most `room` times, finish. */
struct strip_list {
    struct layout *layout;
    struct entry *end;
    int64_t room;
};

/* Its layout is NULL if memory ran out. */
struct strip_list strip_list_start(int64_t room);

/* Takes over the reference of a strip that is not empty. Neighbouring runs become one. */
static inline void strip_list_add(struct strip_list *list, struct strip strip)
{
    if (list->end > list->layout->entries && strip_is_run(&strip)) {
        struct strip *last = &list->end[-1].strip;
        if (strip_is_run(last) && last->displacement + last->bytes == strip.displacement) {
            last->bytes += strip.bytes;
            return;
        }
    }
    list->end++->strip = strip;
}

/* Adds `count` copies, `stride` apart and moved by `displacement`. */
ALWAYS_INLINE void strip_list_add_copies(struct strip_list *list, const struct strip *strip,
                                         int64_t count, int64_t stride, int64_t displacement)
{
    displacement += strip->displacement;
    if (likely(strip_is_run(strip) && stride == strip->bytes)) {
        strip_list_add(list, (struct strip){displacement, 1, 0, count * stride, NULL});
        return;
    }
    struct strip copies = strip_share(strip);
    copies.displacement = displacement;
    strip_repeat_any(&copies, count, stride);
    strip_list_add(list, copies);
}

void strip_list_finish(struct strip_list list, struct strip *joined);

/* The entry that holds this offset into the layout's stream. */
const struct entry *layout_find(const struct layout *layout, int64_t offset);

/* Only a strip that is not deep may be walked by recursion: a thread's stack can be small. */
static inline bool strip_is_deep(const struct strip *strip)
{
    enum { DEEPEST_RECURSION = 8 };
    return strip->inner && strip->inner->depth > DEEPEST_RECURSION;
}

/* Some bytes of a strip's stream, at least one. The strip's displacement counts from `base`. */
struct strip_range {
    const struct strip *strip;
    int64_t base, offset, bytes;
    const int64_t *places; /* those of the layout that the strip is in */
};

/* Returns false to end the walk. */
typedef bool strip_visitor(void *context, const struct strip_range *part);

/* Visits a range in order, in parts whose strips are not deep. */
void strip_walk(struct strip_range range, strip_visitor *visit, void *context);

#endif
