/* What the generated entry points are made of. tools/api/README.md tells how to add one. */
#ifndef HEARTH_API_CALL_H
#define HEARTH_API_CALL_H

#include "api/check_mode.h"
#include "api/traffic.h"
#include "api/watcher.h"
#include "base/counts.h"
#include "base/error.h"
#include "base/object.h"
#include "base/thread.h"
#include "runtime/abi_mix.h"
#include "runtime/debug_tools.h"
#include "runtime/state.h"

#include <limits.h>
#include <mpi.h>

struct comm;
struct datatype;
struct errhandler;
struct file;
struct group;
struct info;
struct message;
struct op;
struct request;
struct session;
struct win;

/* Each entry point is the hidden hearth_NAME. A foreign ABI's library exports its own MPI_NAME. */
#ifdef HEARTH_FOREIGN_ABI
#define CALL_EXPORT(name)
#else
#define CALL_EXPORT(name)                                                                          \
    extern __typeof__(hearth_##name) PMPI_##name                                                   \
        __attribute__((alias("hearth_" #name), visibility("default")));                            \
    extern __typeof__(hearth_##name) MPI_##name                                                    \
        __attribute__((weak, alias("hearth_" #name), visibility("default")));
#endif

/* The object behind a handle, or NULL if it is null, freed, or of another kind. */
static inline void *handle_object(const void *handle, enum object_kind kind)
{
    return object_find((uintptr_t)handle, kind);
}

/* The same for an argument that the call may ignore. */
ALWAYS_INLINE void *handle_object_or_note(const void *handle, enum object_kind kind)
{
    /* Pairs with the release in grow_table. */
    struct object_table *table = atomic_load_explicit(&object_table, memory_order_acquire);
    if (likely((uintptr_t)handle < table->capacity))
        return object_in_table(table, (uintptr_t)handle, kind);
    abi_mix_note_handle((uintptr_t)handle);
    return NULL;
}

static inline void *handle_of(const void *object)
{
    return (void *)(uintptr_t)((const struct object *)object)->index;
}

static inline void *handle_or(const void *object, void *null_handle)
{
    return object ? handle_of(object) : null_handle;
}

/* Makes the error that this call is about to return go to the handler of the object at `index`,
 * or of MPI_FILE_NULL, whatever the call's arguments are. */
static inline void call_blame(uint32_t index)
{
    thread_self()->blamed_object = index;
}

static inline int call_blame_if(int error, uint32_t index)
{
    if (unlikely(error))
        call_blame(index);
    return error;
}

/* Each describes a bad argument and returns the error class. */
COLD int call_bad_handle(const char *argument, const void *handle, enum object_kind kind);
COLD int call_null_pointer(const char *argument);
COLD int call_negative_count(const char *argument, int64_t value);

static inline int call_narrow(int64_t value)
{
    return value > INT_MAX || value < INT_MIN ? MPI_UNDEFINED : (int)value;
}

struct error_owner {
    uintptr_t index;
    enum object_kind kind;
};

/* Raises the error of a call before MPI_Init or after MPI_Finalize. */
COLD int call_refuse(const char *name, struct error_owner owner);
COLD int call_raise(const char *name, int error, struct error_owner owner);

/* runtime/profile.h explains the entry mode and the instrumented entry. */
#define INSTRUMENTED static COLD
#define INSTRUMENTED_OFTEN static NOINLINE

ALWAYS_INLINE bool call_is_instrumented(void)
{
    if (likely(entry_mode_now() == ENTRY_DIRECT))
        return false;
    bool is_reentering = this_thread.is_reentering;
    this_thread.is_reentering = false;
    return !is_reentering;
}

ALWAYS_INLINE void call_begin(const char *name)
{
    this_thread.call = name;
}

ALWAYS_INLINE int call_end(const char *name, int error, struct error_owner owner)
{
    return unlikely(error) ? call_raise(name, error, owner) : MPI_SUCCESS;
}

#endif
