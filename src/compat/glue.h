/* What the glue is made of: the translations of everything but handles and plain constants. */
#ifndef HEARTH_COMPAT_GLUE_H
#define HEARTH_COMPAT_GLUE_H

#include "api/status.h"
#include "base/memory.h"
#include "compat/handles.h"
#include "datatype/op.h"
#include "datatype/recipe.h"

#include <stdlib.h>

/* A native output holds this until the call writes it, so that the rest can be left alone. */
enum { UNSET = INT_MIN };

static inline int rank_to_native(int rank)
{
    return likely(rank >= 0) ? rank : rank_constant_to_native(rank);
}

static inline int rank_to_foreign(int rank)
{
    return likely(rank >= 0) ? rank : rank_constant_to_foreign(rank);
}

static inline int tag_to_native(int tag)
{
    return likely(tag >= 0) ? tag : tag_constant_to_native(tag);
}

static inline int tag_to_foreign(int tag)
{
    return likely(tag >= 0) ? tag : tag_constant_to_foreign(tag);
}

/* Keys that the program creates have the same numbers in every ABI. */
static inline int keyval_to_native(int keyval)
{
    return keyval_constant_to_native(keyval);
}

static inline int keyval_to_foreign(int keyval)
{
    return keyval_constant_to_foreign(keyval);
}

/* The standard ABI's MPI_DISTRIBUTE_DFLT_DARG is a size that other ABIs' programs may ask for. */
static inline int block_size_to_native(int size)
{
    return size == MPI_DISTRIBUTE_DFLT_DARG ? DARG_LITERAL_DEFAULT
                                            : block_size_constant_to_native(size);
}

static inline int block_size_to_foreign(int size)
{
    return size == DARG_LITERAL_DEFAULT ? MPI_DISTRIBUTE_DFLT_DARG
                                        : block_size_constant_to_foreign(size);
}

int error_to_native(int code);
COLD int failure_to_foreign(int code);

static inline int error_to_foreign(int code)
{
    return likely(code == MPI_SUCCESS) ? FOREIGN_SUCCESS : failure_to_foreign(code);
}

/* Runs after each call that starts MPI. */
void glue_start(void);

/* Each ABI adds the reductions that only its MPI has, one at a time. */
void glue_add_kernels(void);
void glue_add_kernel(MPI_Op handle, enum operand operand, op_kernel *kernel);

/* The error handler MPI::ERRORS_THROW_EXCEPTIONS. Takes and returns a native code. */
int glue_throw(int code);

/* Raises an error that the glue itself found, as the native entry would have. */
COLD int glue_raise(const char *call, int error);

static inline void *buffer_to_native(const void *buffer)
{
    if (buffer == FOREIGN_IN_PLACE)
        return MPI_IN_PLACE;
    return buffer == FOREIGN_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : (void *)buffer;
}

static inline void buffer_address_to_foreign(void *address)
{
    if (*(void **)address == MPI_BUFFER_AUTOMATIC)
        *(void **)address = FOREIGN_BUFFER_AUTOMATIC;
}

static inline int *weights_to_native(const int *weights)
{
    if (weights == FOREIGN_UNWEIGHTED)
        return MPI_UNWEIGHTED;
    return weights == FOREIGN_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : (int *)weights;
}

/* Copies what fits into `room` bytes. `length` may be NULL. */
void string_to_foreign(char *foreign, size_t room, const char *native, int *length);

static inline bool status_is_given(const FOREIGN_Status *status)
{
    return (uintptr_t)status > (uintptr_t)FOREIGN_STATUS_IGNORE;
}

/* Both return `native`. */
MPI_Status *status_to_native(const FOREIGN_Status *foreign, MPI_Status *native);

static inline MPI_Status *status_unset(MPI_Status *native)
{
    native->MPI_SOURCE = native->MPI_TAG = native->MPI_ERROR = UNSET;
    native->MPI_internal[STATUS_CANCELLED] = UNSET;
    status_set_bytes(native, UNSET);
    return native;
}

/* These two copy the fields that are not UNSET. */
void status_update_any(FOREIGN_Status *foreign, const MPI_Status *native);

static inline void status_update(FOREIGN_Status *foreign, const MPI_Status *native)
{
    /* A message's source and tag need no translation, and come with all the rest but the error. */
    if (unlikely((native->MPI_SOURCE | native->MPI_TAG) < 0 || native->MPI_ERROR != UNSET)) {
        status_update_any(foreign, native);
        return;
    }
    foreign->FOREIGN_SOURCE = native->MPI_SOURCE;
    foreign->FOREIGN_TAG = native->MPI_TAG;
    foreign_status_set(foreign, status_bytes(native), native->MPI_internal[STATUS_CANCELLED]);
}

/* Room for the native copy of an array: on the stack if it is short. */
struct glue_scratch {
    void *heap;
    uint64_t stack[256];
};

static inline void *glue_scratch_take(struct glue_scratch *scratch, int64_t count, size_t size)
{
    bool fits = count <= (int64_t)(sizeof scratch->stack / size);
    scratch->heap = fits ? NULL : memory_resize(NULL, count, size);
    return fits ? scratch->stack : scratch->heap;
}

static inline void scratch_drop(struct glue_scratch *scratch)
{
    if (unlikely(scratch->heap))
        free(scratch->heap);
}

/* The lengths of arrays that go by the communicator; 0 for a bad one, which the call reports. */
int glue_peer_count(FOREIGN_Comm comm);
int neighbour_count(FOREIGN_Comm comm, bool outgoing);
bool is_root(int root, FOREIGN_Comm comm);

/* The sum of the degrees; 0 for bad ones, likewise. */
int64_t edge_count(const int *degrees, int count);

#endif
