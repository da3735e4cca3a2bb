#include "runtime/profile_store.h"

#include "base/fork.h"
#include "base/memory.h"
#include "shm/heap.h"

#include <string.h>

enum { BLOCK_BYTES = 16 * KIB, BLOCK_ENTRIES = 256 };

_Atomic(struct store_index *) store_index;
atomic_bool store_has_threads;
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

static void insert(struct store_index *index, struct store_entry *entry)
{
    uint64_t slot = store_first_slot(entry->owner, entry->key);
    while (atomic_load_explicit(&index->slots[slot & index->mask], memory_order_relaxed))
        slot++;
    atomic_store_explicit(&index->slots[slot & index->mask], entry, memory_order_release);
}

static struct store_index *grow_index(struct store_index *smaller)
{
    uint64_t slots = smaller ? 2 * (smaller->mask + 1) : BLOCK_ENTRIES;
    struct store_index *index = memory_zeroed(1, sizeof *index + slots * sizeof *index->slots);
    index->mask = slots - 1;
    index->smaller = smaller;
    for (uint64_t slot = 0; smaller && slot <= smaller->mask; slot++) {
        struct store_entry *entry =
            atomic_load_explicit(&smaller->slots[slot], memory_order_relaxed);
        if (entry)
            insert(index, entry);
    }
    atomic_store_explicit(&store_index, index, memory_order_release);
    return index;
}

/* Entries lie side by side, since a call mostly finds them gone from the caches. */
struct store_entry *store_add(const void *owner, uint64_t key, void *record, intptr_t number)
{
    static struct store_entry *block;
    static uint64_t count;
    struct store_index *index = atomic_load_explicit(&store_index, memory_order_relaxed);
    if (!index || 2 * count > index->mask)
        index = grow_index(index);
    if (count % BLOCK_ENTRIES == 0)
        block = memory_zeroed(BLOCK_ENTRIES, sizeof *block);
    struct store_entry *added = &block[count++ % BLOCK_ENTRIES];
    added->owner = owner;
    added->key = key;
    added->record = record;
    added->number = number;
    insert(index, added);
    return added;
}

void *store_make(const void *owner, uint64_t key, record_maker *make, const void *model)
{
    store_lock();
    const struct store_entry *entry = store_find(owner, key);
    void *record = entry ? entry->record : make(model);
    if (!entry && record)
        store_add(owner, key, record, 0);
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
