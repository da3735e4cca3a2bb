/* How the MPICH ABI encodes handles and statuses. */
#ifndef HEARTH_COMPAT_MPICH_LAYOUT_H
#define HEARTH_COMPAT_MPICH_LAYOUT_H

#include "base/object.h"
#include "compat/foreign.h"

#define FOREIGN_DESCRIPTION "the MPICH ABI"

/* The error classes of its extensions */
enum { FIRST_VENDOR_CLASS = 101, LAST_VENDOR_CLASS = 107 };

enum { FOREIGN_HANDLES_ARE_INTEGERS = true, KIND_SHIFT = 26 };

/* A handle that the library makes is   | 10 | kind: 4 bits | index: 26 bits |   as in MPICH. */
static inline uintptr_t made_handle(uintptr_t index, enum object_kind kind)
{
    static const uint32_t prefixes[] = {
        [OBJECT_COMM] = 0x21,    [OBJECT_GROUP] = 0x22,      [OBJECT_DATATYPE] = 0x23,
        [OBJECT_FILE] = 0x24,    [OBJECT_ERRHANDLER] = 0x25, [OBJECT_OP] = 0x26,
        [OBJECT_INFO] = 0x27,    [OBJECT_WIN] = 0x28,        [OBJECT_REQUEST] = 0x2b,
        [OBJECT_MESSAGE] = 0x2b, [OBJECT_SESSION] = 0x2e,
    };
    return prefixes[kind] << KIND_SHIFT | index;
}

/* The index in a made handle; for any other, something below FIRST_NATIVE_INDEX or too large. */
static inline uintptr_t made_index(uintptr_t handle, enum object_kind kind)
{
    return handle ^ made_handle(0, kind);
}

#define HANDLE_BITS(handle) ((uintptr_t)(uint32_t)(uintptr_t)(handle))

static inline int64_t foreign_status_bytes(const FOREIGN_Status *status)
{
    return (int64_t)(status->bytes_high_and_cancelled >> 1) << 32 | status->bytes_low;
}

static inline bool foreign_status_cancelled(const FOREIGN_Status *status)
{
    return status->bytes_high_and_cancelled & 1;
}

/* `cancelled` is 0 or 1. */
static inline void foreign_status_set(FOREIGN_Status *status, int64_t bytes, int cancelled)
{
    status->bytes_low = (unsigned)bytes;
    status->bytes_high_and_cancelled = (unsigned)(bytes >> 32) << 1 | cancelled;
}

#endif
