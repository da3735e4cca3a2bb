/* Packing, for the rest of this folder. */
#ifndef HEARTH_DATATYPE_PACK_H
#define HEARTH_DATATYPE_PACK_H

#include "datatype/op.h"

/* The stream bytes that are handled at a time, where they have to stay in the first-level cache. */
enum { PACK_BATCH_BYTES = 4 * KIB };

/* Copies the first `bytes` of a stream, at least one, to the same places at another base. */
void datatype_mirror(const struct datatype *type, void *to, const void *from, int64_t bytes);

/* As op_apply_packed, with a call of the kernel for each run. The predefined type has no padding,
 * so its size is a power of two. */
void datatype_combine(op_kernel *kernel, const struct datatype *type, void *base, int64_t offset,
                      const void *packed, int64_t bytes);

#endif
