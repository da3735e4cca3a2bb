#include "api/check.h"

#include <inttypes.h>

int check_explain_data(const char *prefix, const void *buffer, int64_t count,
                       const struct datatype *type)
{
    int64_t bytes;
    if (count < 0)
        return fail(MPI_ERR_COUNT, "%scount is %" PRId64 "; it must not be negative", prefix,
                    count);
    if (!type)
        return fail(MPI_ERR_TYPE, "the %sdatatype is null, freed or never set; pass a valid one",
                    prefix);
    if (!type->committed)
        return fail(MPI_ERR_TYPE, "the %sdatatype is not committed; call MPI_Type_commit on it",
                    prefix);
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return fail(MPI_ERR_COUNT,
                    "%scount is %" PRId64 ", and that many elements of %" PRId64
                    " bytes exceed 2^63 bytes",
                    prefix, count, type->size);
    return fail(MPI_ERR_BUFFER, "%sbuf is %s, but %scount is %" PRId64 "; pass the data's address",
                prefix, buffer == MPI_IN_PLACE ? "MPI_IN_PLACE" : "a null pointer", prefix, count);
}
