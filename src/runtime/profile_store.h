/* Where a rank's profile records (observe/profile.h) come from, and the private index that finds
 * them again. Nothing is ever removed, so a look-up takes no lock. */
#ifndef HEARTH_RUNTIME_PROFILE_STORE_H
#define HEARTH_RUNTIME_PROFILE_STORE_H

#include "base/hash.h"
#include "observe/profile.h"

struct store_entry {
    const void *owner; /* with `key`, what it is found by */
    uint64_t key;
    void *record;
    intptr_t number; /* these two are for whoever added it */
    _Atomic(const struct store_entry *) latest;
};

/* Open addressing, at most half full. It grows by being replaced, and old copies stay valid. */
struct store_index {
    uint64_t mask;
    struct store_index *smaller;
    _Atomic(struct store_entry *) slots[];
};

extern _Atomic(struct store_index *) store_index HIDDEN;
extern atomic_bool store_has_threads HIDDEN;
extern _Atomic(struct rank_profile *) store_profile HIDDEN;

/* NULL until the rank first counts. Pairs with the release in create_profile. */
static inline struct rank_profile *profile_own(void)
{
    return atomic_load_explicit(&store_profile, memory_order_acquire);
}

/* A locked addition would wait for each cache miss in turn. */
static inline void tally_add(tally *number, int64_t amount)
{
    if (atomic_load_explicit(&store_has_threads, memory_order_relaxed))
        atomic_fetch_add_explicit(number, amount, memory_order_relaxed);
    else
        tally_set(number, tally_read(number) + amount);
}

static inline uint64_t store_first_slot(const void *owner, uint64_t key)
{
    return hash_add_word((uintptr_t)owner << 17, key) >> 32;
}

static inline struct store_entry *store_find(const void *owner, uint64_t key)
{
    /* Both loads pair with releases in store_add. */
    const struct store_index *index = atomic_load_explicit(&store_index, memory_order_acquire);
    for (uint64_t slot = store_first_slot(owner, key); index; slot++) {
        struct store_entry *entry =
            atomic_load_explicit(&index->slots[slot & index->mask], memory_order_acquire);
        if (!entry || (entry->owner == owner && entry->key == key))
            return entry;
    }
    return NULL;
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

struct store_entry *store_add(const void *owner, uint64_t key, void *record, intptr_t number);

/* Zeroed, but for its address. NULL if there is no room. A detail also gets none beyond
 * PROFILE_RECORD_BYTES, so that the totals by site stay whole. */
void *store_allocate(size_t bytes, bool is_detail);

/* A profile_text, or 0 if there is no room. */
shared_address store_text(const char *text, size_t bytes);

#endif
