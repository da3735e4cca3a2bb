#include "p2p/claim.h"

#include "base/memory.h"
#include "shm/heap.h"

struct claim_handle *claim_open(struct claim_handle **spares, int64_t bytes, struct offer *offer)
{
    struct claim_handle *handle = *spares;
    if (handle) {
        *spares = handle->next_spare;
    } else {
        handle = memory_zeroed(1, sizeof *handle);
        handle->address = heap_require(own_job, sizeof(struct claim), own_peer->record->place.node);
    }
    *offer = (struct offer){bytes, handle->address, handle->next_ticket};
    handle->next_ticket += bytes + 2;
    struct claim *claim = job_at(own_job, handle->address);
    atomic_store_explicit(&claim->counter, offer->ticket, memory_order_relaxed);
    return handle;
}

void claim_close(struct claim_handle **spares, struct claim_handle *handle)
{
    handle->next_spare = *spares;
    *spares = handle;
}

bool claim_settle(struct claim *claim, uint64_t ticket)
{
    return atomic_compare_exchange_strong_explicit(&claim->counter, &ticket, ticket + 1,
                                                   memory_order_relaxed, memory_order_relaxed);
}

bool claim_is_settled(const struct claim *claim, uint64_t ticket)
{
    return atomic_load_explicit(&claim->counter, memory_order_relaxed) != ticket;
}

void claim_skip(struct claim *claim, uint64_t ticket, int64_t carried)
{
    atomic_store_explicit(&claim->counter, ticket + 1 + carried, memory_order_relaxed);
}

struct range claim_range(struct claim *claim, uint64_t ticket, int64_t total, int64_t most)
{
    uint64_t start = ticket + 1, seen = atomic_load_explicit(&claim->counter, memory_order_relaxed);
    while (seen - start < (uint64_t)total) {
        int64_t offset = (int64_t)(seen - start), bytes = min64(most, total - offset);
        if (atomic_compare_exchange_weak_explicit(&claim->counter, &seen, seen + bytes,
                                                  memory_order_relaxed, memory_order_relaxed))
            return (struct range){offset, bytes};
    }
    return (struct range){0};
}

bool claim_exactly(struct claim *claim, uint64_t ticket, struct range range)
{
    uint64_t start = ticket + 1 + range.offset;
    return atomic_compare_exchange_strong_explicit(&claim->counter, &start, start + range.bytes,
                                                   memory_order_relaxed, memory_order_relaxed);
}
