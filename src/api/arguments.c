#include "api/arguments.h"

#include <inttypes.h>

/* Some calls have no parameter for the count, or add it up from several, so only a negative one
 * goes by its name. */
int check_explain_data(const struct data_names *names, const void *buffer, int64_t count,
                       const struct datatype *type)
{
    int64_t bytes;
    if (count < 0)
        return fail(MPI_ERR_COUNT, "%s is %" PRId64 "; it must not be negative", names->count,
                    count);
    if (!type)
        return fail(MPI_ERR_TYPE, "%s is null, freed or never set; pass a valid datatype",
                    names->type);
    if (!type->committed)
        return fail(MPI_ERR_TYPE, "%s is not committed; call MPI_Type_commit on it", names->type);
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return fail(MPI_ERR_COUNT,
                    "%" PRId64 " elements of %s, of %" PRId64
                    " bytes each, exceed 2^63 bytes; check the count",
                    count, names->type, type->size);
    return fail(MPI_ERR_BUFFER,
                "%s is %s, but must hold %" PRId64 " bytes; pass the data's address", names->buffer,
                buffer == MPI_IN_PLACE ? "MPI_IN_PLACE" : "a null pointer", bytes);
}
