/* The header that every MPI object starts with, and the table that finds objects by index.
 *
 * An object's index is its handle in the standard ABI and its integer in Fortran. Predefined
 * objects sit at the values that mpi.h gives them. Any number can be looked up safely, which is how
 * a bad handle becomes an error and not a crash. */
#ifndef HEARTH_BASE_OBJECT_H
#define HEARTH_BASE_OBJECT_H

#include "base/compiler.h"

#include <stdatomic.h>

enum object_kind {
    OBJECT_NONE,
    OBJECT_COMM,
    OBJECT_DATATYPE,
    OBJECT_ERRHANDLER,
    OBJECT_FILE,
    OBJECT_GROUP,
    OBJECT_INFO,
    OBJECT_MESSAGE,
    OBJECT_OP,
    OBJECT_REQUEST,
    OBJECT_SESSION,
    OBJECT_WIN,
};

enum { OBJECT_FIRST_INDEX = 4096, OBJECT_INDEX_LIMIT = 1 << 26 };

struct object {
    uint32_t index;
    enum object_kind kind;
    atomic_int references;         /* not counted for predefined objects */
    struct errhandler *errhandler; /* communicators, windows, files and sessions have one */
};

/* Grows by being replaced. Old copies stay valid, so a reader needs no lock. */
struct object_table {
    uintptr_t capacity;
    struct object_table *smaller;
    _Atomic(struct object *) slots[];
};

extern _Atomic(struct object_table *) object_table HIDDEN;

/* Gives the object an index and one reference. */
void object_register(struct object *object, enum object_kind kind);
/* `handle` is one of mpi.h's constants. May be called from a constructor function. */
void object_register_predefined(struct object *object, enum object_kind kind, const void *handle);
void object_unregister(struct object *object);

/* object_find for an index below the table's capacity. */
ALWAYS_INLINE void *object_in_table(struct object_table *table, uintptr_t index,
                                    enum object_kind kind)
{
    /* Whoever has the handle has already synchronised with the object's maker. */
    struct object *object = atomic_load_explicit(&table->slots[index], memory_order_relaxed);
    return likely(object && object->kind == kind) ? object : NULL;
}

/* The live object of this kind at this index, or NULL. */
static inline void *object_find(uintptr_t index, enum object_kind kind)
{
    /* Pairs with the release in grow_table. */
    struct object_table *table = atomic_load_explicit(&object_table, memory_order_acquire);
    if (unlikely(index >= table->capacity))
        return NULL;
    return object_in_table(table, index, kind);
}

/* No object has this index or a higher one. */
static inline uintptr_t object_index_end(void)
{
    return atomic_load_explicit(&object_table, memory_order_acquire)->capacity;
}

static inline bool object_is_predefined(const struct object *object)
{
    return object->index < OBJECT_FIRST_INDEX;
}

static inline void object_retain(struct object *object)
{
    if (!object_is_predefined(object))
        atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

/* True if that was the last reference: the caller then unregisters and destroys the object. */
static inline bool object_release(struct object *object)
{
    return !object_is_predefined(object) &&
           atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1;
}

#endif
