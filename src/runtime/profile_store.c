#include "runtime/profile_store.h"

#include "base/fork.h"
#include "base/memory.h"
#include "shm/heap.h"

#include <string.h>

enum { BLOCK_BYTES = 16 * KIB };

_Atomic(const struct store_entry *) store_buckets[1 << STORE_BUCKET_BITS];
_Atomic(struct rank_profile *) store_profile;

FORK_SAFE_MUTEX(lock);
static shared_address next_free;
static size_t bytes_left, detail_bytes;

void store_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool store_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void store_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

const struct store_entry *store_add(struct store_entry entry)
{
    _Atomic(const struct store_entry *) *bucket = store_bucket(entry.owner, entry.key);
    entry.next = atomic_load_explicit(bucket, memory_order_relaxed);
    const struct store_entry *added = memory_copy(&entry, sizeof entry);
    atomic_store_explicit(bucket, added, memory_order_release);
    return added;
}

void *store_make(const void *owner, uint64_t key, record_maker *make, const void *model)
{
    store_lock();
    const struct store_entry *entry = store_find(owner, key);
    void *record = entry ? entry->record : make(model);
    if (!entry && record)
        store_add((struct store_entry){.owner = owner, .key = key, .record = record});
    store_unlock();
    return record;
}

static shared_address take(size_t bytes)
{
    if (bytes > bytes_left) {
        size_t block_bytes = max64(BLOCK_BYTES, (int64_t)bytes);
        shared_address block = heap_allocate_zeroed(own_job, HEAP_RECORDS, block_bytes,
                                                    heap_node_between(own_peer, own_peer));
        if (!block)
            return 0;
        next_free = block;
        bytes_left = block_bytes;
    }
    bytes_left -= bytes;
    next_free += bytes;
    return next_free - bytes;
}

void *store_allocate(size_t bytes, bool is_detail)
{
    if (fork_depth()) /* the rank would hand out the same bytes */
        return NULL;
    bytes = round_up(bytes, sizeof(uint64_t));
    detail_bytes += is_detail ? bytes : 0;
    shared_address address = is_detail && detail_bytes > PROFILE_RECORD_BYTES ? 0 : take(bytes);
    struct profile_record *record = profile_at(own_job, address);
    if (record)
        record->self = address;
    else
        atomic_store_explicit(&profile_own()->is_full, true, memory_order_relaxed);
    return record;
}

shared_address store_text(const char *text, size_t bytes)
{
    struct profile_text *kept = store_allocate(sizeof *kept + bytes + 1, true);
    if (kept)
        memcpy(kept->text, text, bytes);
    return store_address(kept);
}

void store_publish(enum profile_list list, struct profile_record *record)
{
    _Atomic shared_address *first = &profile_own()->lists[list];
    record->next = atomic_load_explicit(first, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(first, &record->next, record->self,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}
