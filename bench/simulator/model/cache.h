/* Which cache holds which line.
 *
 * A core has one private cache, the size of its L2, inside an L3 that includes it. What one cache
 * holds of one page is a *copy*, with a bit for each line. Caches fill and are invalidated by the
 * line, but make room by the page: the oldest copy that was not used since its last turn goes.
 *
 *     page --- copies --> copy in a core --- outer --> copy in that core's L3
 *      `- lines[64]: the directory */
#pragma once

#include "model/hardware.h"
#include "model/table.h"

struct line {
    ticks written_at;      /* when the last store that was made shows */
    ticks queued_until;    /* when the last core that has asked to write will have it */
    ticks next_read_at;    /* when it can next be sent to a reader in another L3 */
    uint64_t l3s;          /* a bit for each L3 that holds it */
    int16_t holders;       /* how many private caches do */
    int16_t owner;         /* the place in `copies`, plus 1, of the one that may write; or 0 */
    int16_t last_in_queue; /* likewise */
    bool is_dirty;
};

struct page {
    uint64_t key; /* unique, and the same in every run */
    int node;
    bool is_shared; /* between processes */
    int copy_count;
    struct copy **copies; /* of private caches only */
    struct line lines[PAGE_LINES];
};

struct copy {
    uint64_t held, owned; /* a bit for each line */
    ticks complete_at;    /* no line is still on its way after this */
    bool is_shared, was_used, is_queued;
    int8_t stream_next; /* the line after the last that a load missed or the hardware prefetched */
    int16_t place;      /* in page->copies, plus 1 */
    struct page *page;
    struct cache *cache;
    struct copy *outer, *next;
};

struct cache {
    struct cache *outer; /* NULL in an L3 */
    int l3, package, node;
    int64_t lines, capacity;
    struct table copies; /* by the page's key */
    struct copy *oldest, *newest, *unused;
    uint64_t lines_taken; /* from this cache by others' writes */
    /* Optional: is told of each. */
    struct watcher {
        void (*tell)(void *whom), *whom;
    } watcher;
};

static inline uint64_t bit(int index)
{
    return UINT64_C(1) << index;
}

/* Makes an empty one on first use. */
struct copy *cache_copy_of(struct cache *cache, struct page *page);

/* These take a private cache's copy, and act on its L3 too. Adding a line leaves making room to
 * the caller. */
void copy_add_line(struct copy *copy, int index);
void copy_own_line(struct copy *copy, int index);

/* Leaves the line with `keeper` and its L3 alone; in no cache if that is NULL. */
void page_invalidate_line(struct page *page, int index, const struct copy *keeper);
/* The owner may no longer write without asking. */
void page_share_line(struct page *page, int index);

/* Evicts one copy. Returns its page, and how many lines go back to memory. */
struct page *cache_evict(struct cache *cache, int *dirty_lines);
