/* Where a rank's profile records (observe/profile.h) come from, and the private index that finds
 * them again. Nothing is ever removed, so a look-up takes no lock. */
#ifndef HEARTH_RUNTIME_PROFILE_STORE_H
#define HEARTH_RUNTIME_PROFILE_STORE_H

#include "base/hash.h"
#include "observe/profile.h"

enum { STORE_BUCKET_BITS = 13 };

struct store_entry {
    const void *owner; /* with `key`, what it is found by */
    uint64_t key;
    void *record;
    intptr_t number;
    const struct store_entry *next;
};

extern _Atomic(const struct store_entry *) store_buckets[1 << STORE_BUCKET_BITS] HIDDEN;
extern _Atomic(struct rank_profile *) store_profile HIDDEN;

/* NULL until the rank first counts. Pairs with the release in create_profile. */
static inline struct rank_profile *profile_own(void)
{
    return atomic_load_explicit(&store_profile, memory_order_acquire);
}

static inline _Atomic(const struct store_entry *) *store_bucket(const void *owner, uint64_t key)
{
    return &store_buckets[hash_add_word((uintptr_t)owner << 7, key) >> (64 - STORE_BUCKET_BITS)];
}

static inline const struct store_entry *store_find(const void *owner, uint64_t key)
{
    /* Pairs with the release in store_add. */
    const struct store_entry *entry =
        atomic_load_explicit(store_bucket(owner, key), memory_order_acquire);
    while (entry && (entry->owner != owner || entry->key != key))
        entry = entry->next;
    return entry;
}

/* Returns a new record, or NULL if there is no room. It runs under the lock. */
typedef void *record_maker(const void *model);

COLD void *store_make(const void *owner, uint64_t key, record_maker *make, const void *model);

/* The record that is indexed so, made from `model` the first time. NULL if there is no room. */
static inline void *store_require(const void *owner, uint64_t key, record_maker *make,
                                  const void *model)
{
    const struct store_entry *entry = store_find(owner, key);
    return likely(entry) ? entry->record : store_make(owner, key, make, model);
}

static inline shared_address store_address(const void *record)
{
    return record ? ((const struct profile_record *)record)->self : 0;
}

/* Puts a record that has been filled in at the head of one of the rank's lists. */
void store_publish(enum profile_list list, struct profile_record *record);

/* The one lock of profiling. The rest of this file needs it. */
void store_lock(void);
bool store_try_lock(void);
void store_unlock(void);

const struct store_entry *store_add(struct store_entry entry);

/* Zeroed, but for its address. NULL if there is no room. A detail also gets none beyond
 * PROFILE_RECORD_BYTES, so that the totals by function stay whole. */
void *store_allocate(size_t bytes, bool is_detail);

/* A profile_text, or 0 if there is no room. */
shared_address store_text(const char *text, size_t bytes);

#endif
