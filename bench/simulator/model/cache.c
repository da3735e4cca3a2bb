#include "model/cache.h"

/* One cache's copies lie together, which the host's own caches like. */
enum { COPIES_PER_CHUNK = 256 };

struct copy *cache_copy_of(struct cache *cache, struct page *page)
{
    struct copy *copy = table_find(&cache->copies, page->key);
    if (copy)
        return copy;
    if (cache->copies.count % COPIES_PER_CHUNK == 0)
        cache->unused = zeroed(COPIES_PER_CHUNK, sizeof *copy);
    copy = cache->unused++;
    *copy = (struct copy){.is_shared = page->is_shared, .page = page, .cache = cache};
    table_add(&cache->copies, page->key, copy);
    if (cache->outer) {
        copy->outer = cache_copy_of(cache->outer, page);
        page->copies = resized(page->copies, page->copy_count + 1, sizeof *page->copies);
        page->copies[page->copy_count++] = copy;
        copy->place = (int16_t)page->copy_count;
    }
    return copy;
}

static void enqueue(struct copy *copy)
{
    struct cache *cache = copy->cache;
    copy->is_queued = true;
    copy->next = NULL;
    *(cache->oldest ? &cache->newest->next : &cache->oldest) = copy;
    cache->newest = copy;
}

static struct copy *dequeue(struct cache *cache)
{
    struct copy *copy = cache->oldest;
    cache->oldest = copy->next;
    copy->is_queued = false;
    return copy;
}

/* False if it held the line already. */
static bool hold(struct copy *copy, int index)
{
    if (copy->held & bit(index)) {
        copy->was_used = true;
        return false;
    }
    copy->held |= bit(index);
    copy->cache->lines++;
    if (!copy->is_queued)
        enqueue(copy);
    return true;
}

void copy_add_line(struct copy *copy, int index)
{
    struct line *line = &copy->page->lines[index];
    line->holders += hold(copy, index);
    hold(copy->outer, index);
    line->l3s |= bit(copy->cache->l3);
}

void copy_own_line(struct copy *copy, int index)
{
    copy->owned |= bit(index);
    copy->page->lines[index].owner = copy->place;
}

static void drop_private(struct copy *copy, int index)
{
    struct line *line = &copy->page->lines[index];
    if (copy->owned & bit(index))
        line->owner = 0;
    line->holders--;
    copy->held &= ~bit(index);
    copy->owned &= ~bit(index);
    copy->cache->lines--;
}

static void drop_outer(struct copy *copy, int index)
{
    copy->page->lines[index].l3s &= ~bit(copy->cache->l3);
    copy->held &= ~bit(index);
    copy->cache->lines--;
}

void page_invalidate_line(struct page *page, int index, const struct copy *keeper)
{
    const struct line *line = &page->lines[index];
    int kept = keeper && keeper->held & bit(index);
    uint64_t other_l3s = keeper ? ~bit(keeper->cache->l3) : ~UINT64_C(0);
    for (struct copy **next = page->copies; line->holders > kept || line->l3s & other_l3s; next++) {
        struct copy *copy = *next;
        if (copy->held & bit(index) && copy != keeper) {
            drop_private(copy, index);
            copy->cache->lines_taken++;
            if (copy->cache->watcher.tell)
                copy->cache->watcher.tell(copy->cache->watcher.whom);
        }
        if (line->l3s & other_l3s & bit(copy->cache->l3))
            drop_outer(copy->outer, index);
    }
}

void page_share_line(struct page *page, int index)
{
    struct line *line = &page->lines[index];
    if (line->owner)
        page->copies[line->owner - 1]->owned &= ~bit(index);
    line->owner = 0;
}

static void empty_private(struct copy *copy)
{
    while (copy->held)
        drop_private(copy, __builtin_ctzll(copy->held));
}

/* Returns the number of dirty lines that no cache holds any more. */
static int empty_outer(struct copy *outer)
{
    struct page *page = outer->page;
    for (int i = 0; i < page->copy_count; i++)
        if (page->copies[i]->outer == outer)
            empty_private(page->copies[i]);
    int dirty_lines = 0;
    while (outer->held) {
        int index = __builtin_ctzll(outer->held);
        struct line *line = &page->lines[index];
        drop_outer(outer, index);
        if (!line->l3s) {
            dirty_lines += line->is_dirty;
            line->is_dirty = false;
        }
    }
    return dirty_lines;
}

struct page *cache_evict(struct cache *cache, int *dirty_lines)
{
    struct copy *copy;
    while ((copy = dequeue(cache))->was_used) {
        copy->was_used = false;
        enqueue(copy);
    }
    *dirty_lines = 0;
    if (cache->outer)
        empty_private(copy);
    else
        *dirty_lines = empty_outer(copy);
    return copy->page;
}
