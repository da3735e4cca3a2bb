/* Where a type's bytes lie, with the types forgotten.
 *
 * A *run* is contiguous bytes. A *strip* is equal *items* at a constant stride, and an item is
 * either a run or a *layout*: a list of further strips. A column of a matrix is one strip of runs;
 * an array of structs is one strip whose item is a layout.
 *
 *     strip { count 3, stride 24, bytes 12, inner }     xxxxxxxx....xxxx........xxxxxxxx....
 *         inner: run { 0, 8 bytes }, run { 12, 4 }      '------ item 0 --------''-- item 1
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

/* The most runs in a *record*: a layout that has no further layouts inside, and is short enough to
 * be copied field by field for many items at once. */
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
    bool is_record;
    int64_t length;
    int64_t depth;      /* 1 if it has no further layouts inside */
    int64_t run_count;  /* with those of the layouts inside */
    uint64_t edge_bits; /* see strip_edge_bits */
    struct layout_jump jump;
    struct layout *next_released;
    /* If not 0, the layout is just runs of this size, with displacements in place of entries. */
    int64_t run_bytes;
    struct entry entries[];
};

static inline const int64_t *layout_displacements(const struct layout *layout)
{
    return (const int64_t *)layout->entries;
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

struct strip strip_repeat_any(struct strip strip, int64_t count, int64_t stride);

/* `count` copies, `stride` apart. Takes over the strip's reference. */
static inline struct strip strip_repeat(struct strip strip, int64_t count, int64_t stride)
{
    if (strip_is_run(&strip) && stride == strip.bytes)
        return strip_run(strip.displacement, count * strip.bytes);
    return strip_repeat_any(strip, count, stride);
}

/* Copies without end, `stride` apart. Its count means nothing. */
struct strip strip_tile(const struct strip *strip, int64_t stride);

/* The strips, none of them empty, one after another. Takes over their references, and overwrites
 * the array. False if memory ran out. */
bool strip_join(struct strip *strips, int64_t length, struct strip *joined);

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
};

/* Returns false to end the walk. */
typedef bool strip_visitor(void *context, const struct strip_range *part);

/* Visits a range in order, in parts whose strips are not deep. */
void strip_walk(struct strip_range range, strip_visitor *visit, void *context);

#endif
