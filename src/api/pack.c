/* MPI_Pack and its relatives. Packed data is the bare stream, with no header. */
#include "api/arguments.h"
#include "datatype/external.h"

#include <inttypes.h>
#include <string.h>

static const struct data_names in_names = {"inbuf", "incount", "datatype"};
static const struct data_names out_names = {"outbuf", "outcount", "datatype"};
static const struct data_names packed_in_names = {"inbuf", "insize", "MPI_PACKED"};
static const struct data_names packed_out_names = {"outbuf", "outsize", "MPI_PACKED"};

/* Whether a packed buffer has `bytes` from `position` on. */
static int check_packed(const struct data_names *names, const void *buffer, int64_t size,
                        int64_t position, int64_t bytes)
{
    if (size < 0)
        return fail(MPI_ERR_COUNT, "%s is %" PRId64 "; it must not be negative", names->count,
                    size);
    if (position < 0)
        return fail(MPI_ERR_ARG, "position is %" PRId64 "; start it at 0", position);
    if (bytes > size - position)
        return fail(MPI_ERR_TRUNCATE,
                    "the data takes %" PRId64 " bytes from position %" PRId64 ", but %s is %" PRId64
                    "; pass a larger buffer or a smaller count",
                    bytes, position, names->count, size);
    return check_data(names, buffer, bytes, datatype_predefined(MPI_PACKED));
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
    TRY(check_data(&in_names, inbuf, incount, datatype));
    int64_t bytes = incount * datatype->size;
    TRY(check_packed(&packed_out_names, outbuf, outsize, *position, bytes));
    datatype_pack(datatype, inbuf, 0, address_plus(outbuf, *position), bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

static int api_unpack(const void *inbuf, int64_t insize, int64_t *position, void *outbuf,
                      int64_t outcount, struct datatype *datatype, struct comm *comm)
{
    (void)comm;
    TRY(check_data(&out_names, outbuf, outcount, datatype));
    int64_t bytes = outcount * datatype->size;
    TRY(check_packed(&packed_in_names, inbuf, insize, *position, bytes));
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
    TRY(check_data(&in_names, inbuf, incount, datatype));
    int64_t bytes = incount * datatype->external_size;
    TRY(check_packed(&packed_out_names, outbuf, outsize, *position, bytes));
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
    TRY(check_data(&out_names, outbuf, outcount, datatype));
    int64_t bytes = outcount * datatype->external_size;
    TRY(check_packed(&packed_in_names, inbuf, insize, *position, bytes));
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
