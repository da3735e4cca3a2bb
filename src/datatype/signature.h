/* A stream as a sequence of basic elements. A pair such as MPI_2INT is two of them. */
#ifndef HEARTH_DATATYPE_SIGNATURE_H
#define HEARTH_DATATYPE_SIGNATURE_H

#include "datatype/datatype.h"

#include <mpi.h>

/* The last boundary between basic elements that is at or before `amount` of the measure. */
struct stream_point signature_locate(const struct datatype *type, enum measure measure,
                                     int64_t amount);

/* The basic elements in the first `bytes` of the stream, or -1 if that ends inside one. */
int64_t signature_count_elements(const struct datatype *type, int64_t bytes);

/* Is told of `count` neighbouring elements of a basic type. An error class ends the walk. */
typedef int signature_visitor(void *context, struct datatype *basic, int64_t count);

/* Visits a stream range that starts and ends between basic elements. Returns an error class. */
int signature_walk(const struct datatype *type, int64_t offset, int64_t bytes,
                   signature_visitor *visit, void *context);

/* A hash of the basic types in the first `bytes` of the stream. It is the same in every process,
 * however the type was built. This and the next are only for `mpiexec --check`: without it, derived
 * types do not note what they need. */
uint64_t signature_hash(const struct datatype *type, int64_t bytes);

static inline bool signature_has_packed(const struct datatype *type)
{
    return type->basic ? type->basic == datatype_predefined(MPI_PACKED) : type->mixes_in_packed;
}

/* For a new type of several basic ones: notes what these functions need, from its terms. */
void signature_summarise(struct datatype *type);

#endif
