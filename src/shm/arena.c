#include "shm/arena.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/futex.h"
#include "queues/bitmap.h"
#include "shm/mapping.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What a page holds, as far as its free units go. */
enum page_age {
    PAGE_ZERO,
    PAGE_DIRTY, /* old data; it was in use at the last purge, so only a free can change that */
    PAGE_FREED, /* since the last purge */
    PAGE_IDLE,
};

/* An arena grows by a quarter at a time, within these bounds or by what its blocks need. The upper
 * bound keeps searches short, and mappings small enough for `ulimit -v`. */
static const struct arena_unit {
    uint64_t bytes, least_growth, most_growth;
} units[HEAP_UNITS] = {
    {LINE_PAIR, 4 * MIB, 16 * MIB},
    {SMALL_PAGE, 16 * MIB, 256 * MIB},
    {HUGE_PAGE, 16 * MIB, 256 * MIB},
};

/* A purge then leaves the rest to the next, since its own rank's idle blocks may split its runs. */
enum { PURGE_TIME = 100 * MILLISECOND };

enum { GROWTH_SHARE = 4, MOST_BLOCKS_PER_GROWTH = 8 };
enum { TIME_PER_TURN = 2 * MICROSECOND, TURNS_TO_GROW = 8 };

static int unit_for(uint64_t block_bytes)
{
    int unit = HEAP_UNITS - 1;
    while (block_bytes % units[unit].bytes)
        unit--;
    return unit;
}

static struct arena *arena_at(struct job *job, enum heap_use use, int node, int unit)
{
    return &job->header->arenas[node - NODE_INTERLEAVED][use][unit];
}

/* Once ranks sleep on a lock, each turn costs a wake-up, and the queue only grows. So those with
 * cores of their own spin for as long as all of them could need, and one to add a segment. */
static void lock_arena(const struct job *job, struct arena *arena)
{
    const struct job_header *header = job->header;
    int64_t turns = header->size <= header->usable_cpus ? TURNS_TO_GROW + header->size : 1;
    futex_lock_after_spin(&arena->lock, turns * TIME_PER_TURN);
}

/* A mapped segment, in this process's terms. Here a "page" is at least one unit. */
struct segment {
    struct segment_entry *entry;
    struct arena *arena;
    char *base;
    uint64_t *taken;
    uint8_t *ages;
    size_t unit_bytes, unit_count, units_per_page;
};

static size_t page_bytes_for(int unit)
{
    return max64(getpagesize(), (int64_t)units[unit].bytes);
}

static uint64_t bytes_with_tables(uint64_t capacity, int unit)
{
    uint64_t tables = bitmap_bytes(capacity / units[unit].bytes) + capacity / page_bytes_for(unit);
    return round_up(capacity + tables, LARGEST_PAGE);
}

static struct segment segment_at(struct job *job, uint64_t number)
{
    struct segment_entry *entry = &job->header->segments[number];
    char *base = job_at(job, number << ADDRESS_OFFSET_BITS), *tables = base + entry->capacity;
    size_t unit_bytes = units[entry->unit].bytes, unit_count = entry->capacity / unit_bytes;
    return (struct segment){.entry = entry,
                            .arena = arena_at(job, entry->use, entry->node, entry->unit),
                            .base = base,
                            .taken = (uint64_t *)tables,
                            .ages = (uint8_t *)tables + bitmap_bytes(unit_count),
                            .unit_bytes = unit_bytes,
                            .unit_count = unit_count,
                            .units_per_page = page_bytes_for(entry->unit) / unit_bytes};
}

/* Of units. */
struct arena_span {
    size_t start, end;
};

static struct arena_span pages_under(const struct segment *segment, struct arena_span span)
{
    return (struct arena_span){span.start / segment->units_per_page,
                               (span.end - 1) / segment->units_per_page + 1};
}

static bool span_is_zero(const struct segment *segment, struct arena_span span)
{
    struct arena_span pages = pages_under(segment, span);
    while (pages.start < pages.end && segment->ages[pages.start] == PAGE_ZERO)
        pages.start++;
    return pages.start == pages.end;
}

static void span_free(const struct segment *segment, struct arena_span span, enum page_age age)
{
    struct arena_span pages = pages_under(segment, span);
    struct segment_entry *entry = segment->entry;
    bitmap_fill(segment->taken, span.start, span.end, false);
    memset(segment->ages + pages.start, age, pages.end - pages.start);
    entry->first_free = (uint32_t)min64(entry->first_free, (int64_t)span.start);
    entry->longest_free = (uint32_t)segment->unit_count;
}

/* The lowest free span that holds a block, cut to whole blocks; an empty one if there is none. */
static struct arena_span span_find(const struct segment *segment, size_t block, size_t most_blocks)
{
    size_t count = segment->unit_count, longest = 0;
    size_t start = bitmap_find(segment->taken, segment->entry->first_free, count, false);
    segment->entry->first_free = (uint32_t)start;
    while (start < count) {
        size_t limit = min64((int64_t)count, (int64_t)(start + most_blocks * block));
        size_t length = bitmap_find(segment->taken, start, limit, true) - start;
        if (length >= block)
            return (struct arena_span){start, start + length / block * block};
        longest = max64((int64_t)longest, (int64_t)length);
        start = bitmap_find(segment->taken, start + length, count, false);
    }
    segment->entry->longest_free = (uint32_t)longest;
    return (struct arena_span){0};
}

/* What arena_take was asked for. */
struct arena_order {
    struct job *job;
    enum heap_use use;
    int node, unit;
    uint64_t block_bytes, most_blocks;
};

static struct extent take_from_segment(const struct arena_order *order, uint64_t number)
{
    size_t block = order->block_bytes / units[order->unit].bytes;
    if (order->job->header->segments[number].longest_free < block ||
        !job_try_map(order->job, number))
        return (struct extent){0};
    struct segment segment = segment_at(order->job, number);
    struct arena_span span = span_find(&segment, block, order->most_blocks);
    if (span.start == span.end)
        return (struct extent){0};
    bitmap_fill(segment.taken, span.start, span.end, true);
    /* Or the next rank to allocate would map a full segment, only to find it so. */
    if (span.start == segment.entry->first_free)
        segment.entry->longest_free =
            (uint32_t)min64(segment.entry->longest_free, (int64_t)(segment.unit_count - span.end));
    return (struct extent){number << ADDRESS_OFFSET_BITS | span.start * segment.unit_bytes,
                           (span.end - span.start) * segment.unit_bytes,
                           span_is_zero(&segment, span)};
}

static struct extent take_from_arena(const struct arena_order *order, const struct arena *arena)
{
    struct extent extent = {0};
    for (uint64_t number = arena->first_segment; number && !extent.start;
         number = order->job->header->segments[number].next)
        extent = take_from_segment(order, number);
    return extent;
}

static uint64_t add_segment(const struct arena_order *order, uint64_t wanted)
{
    uint64_t capacity = round_up(wanted, max64(LARGEST_PAGE, (int64_t)units[order->unit].bytes));
    struct segment_entry entry = {.bytes = bytes_with_tables(capacity, order->unit),
                                  .capacity = capacity,
                                  .node = (int16_t)order->node,
                                  .use = order->use,
                                  .unit = order->unit,
                                  .longest_free = (uint32_t)(capacity / units[order->unit].bytes)};
    return job_add_segment(order->job, &entry);
}

static int64_t growth_for(const struct arena_order *order, const struct arena *arena)
{
    const struct arena_unit *unit = &units[order->unit];
    int64_t block = (int64_t)order->block_bytes;
    int64_t most = max64((int64_t)unit->most_growth, MOST_BLOCKS_PER_GROWTH * block);
    int64_t growth =
        min64(max64(arena->capacity / GROWTH_SHARE, (int64_t)unit->least_growth), most);
    /* Under a tight file size limit, leave room for the other arenas. */
    return max64(block, min64(growth, job_unused_bytes(order->job) / GROWTH_SHARE));
}

static struct extent grow_and_take(const struct arena_order *order, struct arena *arena)
{
    uint64_t growth = growth_for(order, arena), number = add_segment(order, growth);
    if (!number && growth > order->block_bytes)
        number = add_segment(order, order->block_bytes);
    if (!number)
        return (struct extent){0};
    struct segment_entry *entries = order->job->header->segments;
    *(arena->last_segment ? &entries[arena->last_segment].next : &arena->first_segment) = number;
    arena->last_segment = number;
    arena->capacity += (int64_t)entries[number].capacity;
    return take_from_segment(order, number);
}

static struct extent take(const struct arena_order *order, bool may_grow)
{
    struct arena *arena = arena_at(order->job, order->use, order->node, order->unit);
    lock_arena(order->job, arena);
    struct extent extent = take_from_arena(order, arena);
    if (!extent.start && (may_grow || !arena->capacity))
        extent = grow_and_take(order, arena);
    futex_unlock(&arena->lock);
    return extent;
}

static void purge_use(struct job *job, enum heap_use use);

struct extent arena_take(struct job *job, enum heap_use use, int node, uint64_t block_bytes,
                         uint64_t most_blocks)
{
    struct arena_order order = {job, use, node, unit_for(block_bytes), block_bytes, most_blocks};
    struct extent extent = take(&order, false);
    if (extent.start)
        return extent;
    /* Free memory that cannot serve this size should not add to the peak. */
    purge_use(job, use);
    return take(&order, true);
}

void arena_give(struct job *job, const shared_address *blocks, size_t count, uint64_t block_bytes)
{
    struct arena *arena = segment_at(job, address_segment(blocks[0])).arena;
    int64_t now = clock_now();
    lock_arena(job, arena);
    for (size_t i = 0; i < count; i++) {
        struct segment segment = segment_at(job, address_segment(blocks[i]));
        size_t start = address_offset(blocks[i]) / segment.unit_bytes;
        span_free(&segment, (struct arena_span){start, start + block_bytes / segment.unit_bytes},
                  PAGE_FREED);
        atomic_store_explicit(&segment.entry->freed_at, now, memory_order_relaxed);
        atomic_store_explicit(&segment.entry->has_free_pages, true, memory_order_relaxed);
    }
    futex_unlock(&arena->lock);
}

/* Locked pages cannot be removed, and qemu-user only says that it has removed them. */
static bool remove_pages(char *start, size_t bytes)
{
    static atomic_bool is_proven;
    if (!atomic_load_explicit(&is_proven, memory_order_relaxed)) {
        *start = 1;
        if (madvise(start, getpagesize(), MADV_REMOVE) != 0 || *start != 0)
            return false;
        atomic_store_explicit(&is_proven, true, memory_order_relaxed);
    }
    return madvise(start, bytes, MADV_REMOVE) == 0;
}

void arena_clear(struct job *job, shared_address block, uint64_t bytes)
{
    char *start = job_at(job, block);
    size_t page = getpagesize(), head = min64((int64_t)(-(uintptr_t)start % page), (int64_t)bytes);
    size_t removed = (bytes - head) / page * page;
    if (removed && !remove_pages(start + head, removed))
        removed = 0;
    memset(start, 0, head);
    memset(start + head + removed, 0, bytes - head - removed);
}

static bool page_is_free(const struct segment *segment, size_t page)
{
    size_t start = page * segment->units_per_page, end = start + segment->units_per_page;
    return bitmap_find(segment->taken, start, end, true) == end;
}

/* Moves a page on by one age, and returns true if it is due to go. */
static bool age_page(const struct segment *segment, size_t page, enum page_age due)
{
    uint8_t *age = &segment->ages[page];
    if (*age < PAGE_FREED)
        return false;
    if (!page_is_free(segment, page)) {
        *age = PAGE_DIRTY;
    } else if (*age < due) {
        *age = PAGE_IDLE;
        atomic_store_explicit(&segment->entry->has_free_pages, true, memory_order_relaxed);
    } else {
        return true;
    }
    return false;
}

/* The kernel takes its time, so the pages count as taken meanwhile and the lock is let go. */
static void purge_pages(const struct segment *segment, size_t first, size_t end)
{
    struct arena_span span = {first * segment->units_per_page, end * segment->units_per_page};
    bitmap_fill(segment->taken, span.start, span.end, true);
    futex_unlock(&segment->arena->lock);
    bool are_gone = remove_pages(segment->base + span.start * segment->unit_bytes,
                                 (span.end - span.start) * segment->unit_bytes);
    futex_lock(&segment->arena->lock);
    span_free(segment, span, are_gone ? PAGE_ZERO : PAGE_DIRTY);
}

/* Purges from a page that is due up to the last one that a single removal can reach. Returns the
 * first page that it could not pass. */
static size_t purge_run(const struct segment *segment, size_t first, enum page_age due)
{
    size_t pages = segment->unit_count / segment->units_per_page, end = first + 1, page = end;
    for (; page < pages; page++)
        if (age_page(segment, page, due))
            end = page + 1;
        else if (segment->ages[page] != PAGE_ZERO || !page_is_free(segment, page))
            break;
    purge_pages(segment, first, end);
    return page;
}

static void purge_segment(struct job *job, uint64_t number, enum page_age due, int64_t deadline)
{
    struct segment segment = segment_at(job, number);
    futex_lock(&segment.arena->lock);
    atomic_store_explicit(&segment.entry->has_free_pages, false, memory_order_relaxed);
    for (size_t page = 0; page < segment.unit_count / segment.units_per_page; page++) {
        if (!age_page(&segment, page, due))
            continue;
        page = purge_run(&segment, page, due);
        if (clock_now() > deadline) {
            atomic_store_explicit(&segment.entry->has_free_pages, true, memory_order_relaxed);
            break;
        }
    }
    futex_unlock(&segment.arena->lock);
}

static bool may_purge(struct job *job, uint64_t number)
{
    return job_has_mapped(job, number) &&
           atomic_load_explicit(&job->header->segments[number].has_free_pages,
                                memory_order_relaxed);
}

static void purge_use(struct job *job, enum heap_use use)
{
    for (uint64_t number = 1, count = job_segment_count(job); number < count; number++)
        if (may_purge(job, number) && job->header->segments[number].use == use)
            purge_segment(job, number, PAGE_FREED, INT64_MAX);
}

void arenas_purge_all(struct job *job)
{
    for (int use = 0; use < HEAP_USES; use++)
        purge_use(job, use);
}

static void purge_if_due(struct job *job, uint64_t number, int64_t now)
{
    struct segment_entry *entry = &job->header->segments[number];
    if (now - atomic_load_explicit(&entry->freed_at, memory_order_relaxed) >= ARENA_CALM_TIME) {
        purge_segment(job, number, PAGE_FREED, now + PURGE_TIME);
    } else if (now - entry->aged_at >= ARENA_AGEING_TIME) {
        entry->aged_at = now;
        purge_segment(job, number, PAGE_IDLE, now + PURGE_TIME);
    }
}

/* The kernel makes one removal at a time, so a second rank would only queue. */
bool arenas_purge(struct job *job, int64_t now)
{
    bool has_free_pages = false;
    for (uint64_t number = 1, count = job_segment_count(job); number < count; number++) {
        if (!may_purge(job, number))
            continue;
        has_free_pages = true;
        if (clock_now() > now + PURGE_TIME || !futex_try_lock(&job->header->purge_lock))
            break;
        purge_if_due(job, number, now);
        futex_unlock(&job->header->purge_lock);
    }
    return has_free_pages;
}
