/* Data representations other than the machine's own. */
#ifndef HEARTH_DATATYPE_EXTERNAL_H
#define HEARTH_DATATYPE_EXTERNAL_H

#include "datatype/signature.h"

/* Like datatype_pack and datatype_unpack, with the packed side in external32. The range is one of
 * the native stream, and starts and ends between basic elements: see signature_locate.
 * Packing returns MPI_ERR_CONVERSION for a value that external32 has too few bytes for. */
int external32_pack(const struct datatype *type, const void *base, int64_t offset, void *external,
                    int64_t bytes);
void external32_unpack(const struct datatype *type, void *base, int64_t offset,
                       const void *external, int64_t bytes);

/* Gives the bytes that a basic type takes in some representation. Returns an error class. */
typedef int extent_function(void *context, struct datatype *basic, int64_t *extent);
int external32_extent(void *context, struct datatype *basic, int64_t *extent);

/* Makes the type that `type` becomes in a file of that representation: the same constructors, with
 * every basic type replaced by so many unaligned bytes. Its extent is MPI_File_get_type_extent's
 * answer. The caller releases it. Returns an error class. */
int datatype_in_representation(struct datatype *type, extent_function *extent_of, void *context,
                               struct datatype **represented);

#endif
