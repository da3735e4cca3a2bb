/* How the Open MPI ABI encodes handles and statuses. */
#ifndef HEARTH_COMPAT_OPENMPI_LAYOUT_H
#define HEARTH_COMPAT_OPENMPI_LAYOUT_H

#include "base/object.h"
#include "compat/foreign.h"

/* PETSc looks for its own Open MPI's version in this. */
#define FOREIGN_DESCRIPTION "the ABI of Open MPI v4.0, v4.1 and v5.0"

/* The error classes of its extensions */
enum { FIRST_VENDOR_CLASS = 75, LAST_VENDOR_CLASS = 77 };

enum { FOREIGN_HANDLES_ARE_INTEGERS = false };

/* Handles are pointers that programs never follow. Those that the library makes have a high bit
 * set that no address has, yet stay positive for programs that keep them in integers. */
static inline uintptr_t made_handle(uintptr_t index, enum object_kind kind)
{
    (void)kind;
    return (uintptr_t)1 << 62 | index;
}

/* The index in a made handle; for any other, something too large. */
static inline uintptr_t made_index(uintptr_t handle, enum object_kind kind)
{
    return handle ^ made_handle(0, kind);
}

#define HANDLE_BITS(handle) ((uintptr_t)(handle))

static inline int64_t foreign_status_bytes(const FOREIGN_Status *status)
{
    return status->bytes;
}

static inline bool foreign_status_cancelled(const FOREIGN_Status *status)
{
    return status->cancelled;
}

static inline void foreign_status_set(FOREIGN_Status *status, int64_t bytes, int cancelled)
{
    status->bytes = bytes;
    status->cancelled = cancelled;
}

#endif
