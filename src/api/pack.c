/* MPI_Pack and its relatives. Packed data is the bare stream, with no header. */
#include "api/check.h"
#include "datatype/external.h"

#include <inttypes.h>
#include <string.h>

/* Whether a packed buffer, whose arguments' names start with `prefix`, has `bytes` from `position`
 * on. */
static int check_packed(const char *prefix, const void *buffer, int64_t size, int64_t position,
                        int64_t bytes)
{
    if (size < 0)
        return fail(MPI_ERR_COUNT, "%ssize is %" PRId64 "; it must not be negative", prefix, size);
    if (position < 0)
        return fail(MPI_ERR_ARG, "position is %" PRId64 "; start it at 0", position);
    if (bytes > size - position)
        return fail(MPI_ERR_TRUNCATE,
                    "the data takes %" PRId64 " bytes from position %" PRId64
                    ", but %ssize is %" PRId64 "; pass a larger buffer or a smaller count",
                    bytes, position, prefix, size);
    return check_data(prefix, buffer, bytes, datatype_predefined(MPI_PACKED));
}

/* The buffer and the count have a prefix in their names, but the datatype has none. */
static int check_unpacked(const char *prefix, const void *buffer, int64_t count,
                          const struct datatype *type)
{
    return check_data(type->committed ? prefix : "", buffer, count, type);
}

static int multiply_size(int64_t count, int64_t each, int64_t *size)
{
    if (__builtin_mul_overflow(count, each, size))
        return fail(MPI_ERR_COUNT,
                    "incount is %" PRId64 ", and that many elements exceed 2^63 bytes", count);
    return MPI_SUCCESS;
}

static int api_pack(const void *inbuf, int64_t incount, struct datatype *datatype, void *outbuf,
                    int64_t outsize, int64_t *position, struct comm *comm)
{
    (void)comm;
    TRY(check_unpacked("in", inbuf, incount, datatype));
    int64_t bytes = incount * datatype->size;
    TRY(check_packed("out", outbuf, outsize, *position, bytes));
    datatype_pack(datatype, inbuf, 0, address_plus(outbuf, *position), bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

static int api_unpack(const void *inbuf, int64_t insize, int64_t *position, void *outbuf,
                      int64_t outcount, struct datatype *datatype, struct comm *comm)
{
    (void)comm;
    TRY(check_unpacked("out", outbuf, outcount, datatype));
    int64_t bytes = outcount * datatype->size;
    TRY(check_packed("in", inbuf, insize, *position, bytes));
    datatype_unpack(datatype, outbuf, 0, address_plus(inbuf, *position), bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

static int api_pack_size(int64_t incount, struct datatype *datatype, struct comm *comm,
                         int64_t *size)
{
    (void)comm;
    return multiply_size(incount, datatype->size, size);
}

static int check_datarep(const char *datarep)
{
    if (strcmp(datarep, "external32") != 0)
        return fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is '%.80s'; pass \"external32\"",
                    datarep);
    return MPI_SUCCESS;
}

static int api_pack_external(const char *datarep, const void *inbuf, int64_t incount,
                             struct datatype *datatype, void *outbuf, int64_t outsize,
                             int64_t *position)
{
    TRY(check_datarep(datarep));
    TRY(check_unpacked("in", inbuf, incount, datatype));
    int64_t bytes = incount * datatype->external_size;
    TRY(check_packed("out", outbuf, outsize, *position, bytes));
    TRY(external32_pack(datatype, inbuf, 0, address_plus(outbuf, *position),
                        incount * datatype->size));
    *position += bytes;
    return MPI_SUCCESS;
}

static int api_unpack_external(const char *datarep, const void *inbuf, int64_t insize,
                               int64_t *position, void *outbuf, int64_t outcount,
                               struct datatype *datatype)
{
    TRY(check_datarep(datarep));
    TRY(check_unpacked("out", outbuf, outcount, datatype));
    int64_t bytes = outcount * datatype->external_size;
    TRY(check_packed("in", inbuf, insize, *position, bytes));
    external32_unpack(datatype, outbuf, 0, address_plus(inbuf, *position),
                      outcount * datatype->size);
    *position += bytes;
    return MPI_SUCCESS;
}

static int api_pack_external_size(const char *datarep, int64_t incount, struct datatype *datatype,
                                  int64_t *size)
{
    TRY(check_datarep(datarep));
    return multiply_size(incount, datatype->external_size, size);
}

#include "entries/pack.inc"
