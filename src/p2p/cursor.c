#include "p2p/cursor.h"

#include "base/memory.h"
#include "shm/heap.h"

struct cursor_handle *cursor_open(struct cursor_handle **spares, int64_t bytes, struct rts *rts)
{
    struct cursor_handle *handle = *spares;
    if (handle) {
        *spares = handle->next_spare;
    } else {
        handle = memory_zeroed(1, sizeof *handle);
        handle->address = heap_require(heap_allocate_zeroed(
            own_job, HEAP_RECORDS, sizeof(struct cursor), own_peer->record->place.node));
    }
    *rts = (struct rts){bytes, handle->address, handle->next_ticket};
    handle->next_ticket += bytes + 2;
    struct cursor *cursor = job_at(own_job, handle->address);
    atomic_store_explicit(&cursor->counter, rts->ticket, memory_order_relaxed);
    return handle;
}

void cursor_close(struct cursor_handle **spares, struct cursor_handle *handle)
{
    handle->next_spare = *spares;
    *spares = handle;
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
