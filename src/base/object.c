#include "base/object.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"

#include <pthread.h>

/* Static zeros take no page until they are used, where calloc would write them all, and the gap
 * after the predefined objects too. So the first table holds a few requests for each of many ranks.
 */
enum { FIRST_CAPACITY = OBJECT_FIRST_INDEX + 8 * KIB };
static union {
    struct object_table table;
    char room[sizeof(struct object_table) + FIRST_CAPACITY * sizeof(struct object *)];
} first;
READ_MOSTLY _Atomic(struct object_table *) object_table = &first.table;

FORK_SAFE_MUTEX(lock);
static uint32_t never_used = OBJECT_FIRST_INDEX;

/* Freed indexes wait their turn in a circular queue, so that a stale handle is usually caught. */
enum { QUARANTINE = 64 };
static uint32_t *freed;
static uint32_t freed_first, freed_count, freed_capacity;

static struct object_table *current_table(void)
{
    return atomic_load_explicit(&object_table, memory_order_relaxed);
}

static void grow_table(void)
{
    struct object_table *old = current_table();
    if (old->capacity == 0) { /* the library is being loaded */
        old->capacity = FIRST_CAPACITY;
        return;
    }
    uintptr_t capacity = 2 * old->capacity;
    struct object_table *table = memory_zeroed(1, sizeof *old + capacity * sizeof *old->slots);
    table->capacity = capacity;
    table->smaller = old;
    for (uintptr_t i = 0; i < old->capacity; i++)
        atomic_init(&table->slots[i], atomic_load_explicit(&old->slots[i], memory_order_relaxed));
    atomic_store_explicit(&object_table, table, memory_order_release);
}

static void set_slot(uint32_t index, struct object *object)
{
    if (index >= current_table()->capacity)
        grow_table();
    atomic_store_explicit(&current_table()->slots[index], object, memory_order_relaxed);
}

static uint32_t take_index(void)
{
    if (freed_count > QUARANTINE) {
        uint32_t index = freed[freed_first];
        freed_first = (freed_first + 1) % freed_capacity;
        freed_count--;
        return index;
    }
    if (never_used == OBJECT_INDEX_LIMIT)
        die("more than %d MPI objects are alive at once; free the requests, datatypes and "
            "communicators that are no longer needed",
            OBJECT_INDEX_LIMIT - OBJECT_FIRST_INDEX);
    return never_used++;
}

static void give_index_back(uint32_t index)
{
    if (freed_count == freed_capacity) {
        freed_capacity = freed_capacity ? 2 * freed_capacity : 2 * QUARANTINE;
        freed = memory_resize(freed, freed_capacity, sizeof *freed);
        for (uint32_t i = 0; i < freed_first; i++)
            freed[freed_count + i] = freed[i];
    }
    freed[(freed_first + freed_count++) % freed_capacity] = index;
}

void object_register(struct object *object, enum object_kind kind)
{
    object->kind = kind;
    atomic_init(&object->references, 1);
    pthread_mutex_lock(&lock);
    object->index = take_index();
    set_slot(object->index, object);
    pthread_mutex_unlock(&lock);
}

void object_register_predefined(struct object *object, enum object_kind kind, const void *handle)
{
    object->kind = kind;
    object->index = (uint32_t)(uintptr_t)handle;
    pthread_mutex_lock(&lock);
    set_slot(object->index, object);
    pthread_mutex_unlock(&lock);
}

void object_unregister(struct object *object)
{
    pthread_mutex_lock(&lock);
    set_slot(object->index, NULL);
    if (!object_is_predefined(object))
        give_index_back(object->index);
    pthread_mutex_unlock(&lock);
    object->kind = OBJECT_NONE;
}
