#include "p2p/cursor.h"

#include "shm/heap.h"

static NOINLINE struct cursor_handle *create_cursor(struct cursor_pool *pool,
                                                    struct slab_pool *slabs)
{
    struct cursor_handle *handle = slab_take(slabs, &pool->handles, sizeof *handle);
    *handle = (struct cursor_handle){
        .address = heap_require(heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct cursor),
                                                     own_peer->record->place.node))};
    trim_note_growth(LINE_PAIR);
    return handle;
}

static struct cursor_handle *take_spare(struct cursor_pool *pool)
{
    struct cursor_handle *handle = pool->spares;
    pool->spares = handle->next_spare;
    pool->unneeded -= pool->unneeded == pool->spare_count--;
    return handle;
}

ALWAYS_INLINE struct cursor_handle *open_at_next_ticket(struct cursor_pool *pool,
                                                        struct slab_pool *slabs, int64_t bytes,
                                                        struct rts *rts)
{
    struct cursor_handle *handle = pool->spares ? take_spare(pool) : create_cursor(pool, slabs);
    *rts = (struct rts){bytes, handle->address, handle->next_ticket, 0};
    if (!handle->is_at_next_ticket) {
        struct cursor *cursor = job_at(own_job, handle->address);
        atomic_store_explicit(&cursor->counter, rts->ticket, memory_order_relaxed);
    }
    return handle;
}

struct cursor_handle *cursor_open(struct cursor_pool *pool, struct slab_pool *slabs, int64_t bytes,
                                  struct rts *rts)
{
    struct cursor_handle *handle = open_at_next_ticket(pool, slabs, bytes, rts);
    handle->next_ticket += bytes + 2;
    handle->is_at_next_ticket = false;
    return handle;
}

struct cursor_handle *cursor_open_short(struct cursor_pool *pool, struct slab_pool *slabs,
                                        int64_t bytes, struct rts *rts)
{
    struct cursor_handle *handle = open_at_next_ticket(pool, slabs, bytes, rts);
    handle->next_ticket++;
    handle->is_at_next_ticket = true;
    return handle;
}

void cursor_close(struct cursor_pool *pool, struct cursor_handle *handle)
{
    handle->next_spare = pool->spares;
    pool->spares = handle;
    trim_note_held(++pool->spare_count * LINE_PAIR);
}

void cursors_trim(struct cursor_pool *pool, struct slab_pool *slabs, struct trim_report *report,
                  bool may_free)
{
    int64_t kept = pool->spare_count - pool->unneeded;
    for (struct cursor_handle **link = &pool->spares, *handle; (handle = *link);) {
        bool is_freeable =
            !handle->was_withdrawn && !((struct cursor *)job_at(own_job, handle->address))->label;
        if (kept-- > 0 || !may_free || !is_freeable) {
            report->held_bytes += is_freeable ? LINE_PAIR : 0;
            link = &handle->next_spare;
            continue;
        }
        *link = handle->next_spare;
        pool->spare_count--;
        heap_free(own_job, handle->address, sizeof(struct cursor));
        slab_give(slabs, handle);
        report->has_freed = true;
    }
    pool->unneeded = pool->spare_count;
}

bool cursor_settle(struct cursor *cursor, uint64_t ticket)
{
    return atomic_compare_exchange_strong_explicit(&cursor->counter, &ticket, ticket + 1,
                                                   memory_order_relaxed, memory_order_relaxed);
}

bool cursor_is_settled(const struct cursor *cursor, uint64_t ticket)
{
    return atomic_load_explicit(&cursor->counter, memory_order_relaxed) != ticket;
}

void cursor_skip(struct cursor *cursor, uint64_t ticket, int64_t carried)
{
    atomic_store_explicit(&cursor->counter, ticket + 1 + carried, memory_order_relaxed);
}

struct payload_range cursor_take(struct cursor *cursor, uint64_t ticket, int64_t total,
                                 int64_t most)
{
    uint64_t start = ticket + 1,
             seen = atomic_load_explicit(&cursor->counter, memory_order_relaxed);
    while (seen - start < (uint64_t)total) {
        int64_t offset = (int64_t)(seen - start), bytes = min64(most, total - offset);
        if (atomic_compare_exchange_weak_explicit(&cursor->counter, &seen, seen + bytes,
                                                  memory_order_relaxed, memory_order_relaxed))
            return (struct payload_range){offset, bytes};
    }
    return (struct payload_range){0};
}
