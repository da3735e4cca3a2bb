/* Sizes, bounds, names and element counts of datatypes, and addresses. */
#include "api/call.h"
#include "api/status.h"
#include "datatype/predefined.h"
#include "datatype/signature.h"

#include <inttypes.h>
#include <string.h>

static MPI_Aint api_aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

static MPI_Aint api_aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

static int api_get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

static int api_type_size(struct datatype *datatype, int64_t *size)
{
    *size = datatype->size;
    return MPI_SUCCESS;
}

static int api_type_size_x(struct datatype *datatype, MPI_Count *size)
{
    return api_type_size(datatype, size);
}

static int api_type_get_extent(struct datatype *datatype, int64_t *lb, int64_t *extent)
{
    *lb = datatype->lb;
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

static int api_type_get_extent_x(struct datatype *datatype, MPI_Count *lb, MPI_Count *extent)
{
    return api_type_get_extent(datatype, lb, extent);
}

static int api_type_get_true_extent(struct datatype *datatype, int64_t *true_lb,
                                    int64_t *true_extent)
{
    *true_lb = datatype->true_lb;
    *true_extent = datatype->true_extent;
    return MPI_SUCCESS;
}

static int api_type_get_true_extent_x(struct datatype *datatype, MPI_Count *true_lb,
                                      MPI_Count *true_extent)
{
    return api_type_get_true_extent(datatype, true_lb, true_extent);
}

static int api_type_get_name(struct datatype *datatype, char *type_name, int *resultlen)
{
    const char *name = datatype ? datatype_name(datatype) : "MPI_DATATYPE_NULL";
    *resultlen = (int)strlen(name);
    memcpy(type_name, name, *resultlen + 1);
    return MPI_SUCCESS;
}

static int api_type_set_name(struct datatype *datatype, const char *type_name)
{
    datatype_set_name(datatype, type_name);
    return MPI_SUCCESS;
}

static int api_type_get_value_index(struct datatype *value_type, struct datatype *index_type,
                                    struct datatype **pair_type)
{
    *pair_type = predefined_pair(value_type, index_type);
    return MPI_SUCCESS;
}

static int api_type_match_size(int typeclass, int size, struct datatype **datatype)
{
    static const struct {
        int typeclass;
        MPI_Datatype type;
    } sized[] = {
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER16}, {MPI_TYPECLASS_REAL, MPI_REAL2},
        {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
        {MPI_TYPECLASS_REAL, MPI_REAL16},       {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX4},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},  {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32},
    };
    for (size_t i = 0; i < LENGTH_OF(sized); i++)
        if (sized[i].typeclass == typeclass && datatype_predefined(sized[i].type)->size == size) {
            *datatype = datatype_predefined(sized[i].type);
            return MPI_SUCCESS;
        }
    return fail(MPI_ERR_ARG,
                "typeclass %d has no type of %d bytes; pass MPI_TYPECLASS_INTEGER, _REAL or "
                "_COMPLEX and the size of such a variable",
                typeclass, size);
}

static int api_get_elements(const MPI_Status *status, struct datatype *datatype, int64_t *count)
{
    int64_t elements =
        status_bytes(status) < 0 ? -1 : signature_count_elements(datatype, status_bytes(status));
    *count = elements < 0 ? MPI_UNDEFINED : elements;
    return MPI_SUCCESS;
}

static int api_get_elements_x(const MPI_Status *status, struct datatype *datatype, MPI_Count *count)
{
    return api_get_elements(status, datatype, count);
}

static int api_status_set_elements(MPI_Status *status, struct datatype *datatype, int64_t count)
{
    if (count > signature_locate(datatype, IN_BYTES, INT64_MAX).in[IN_ELEMENTS] &&
        datatype->size > 0)
        return fail(MPI_ERR_COUNT, "count is %" PRId64 ", and that many elements exceed 2^63 bytes",
                    count);
    status_set_bytes(status, signature_locate(datatype, IN_ELEMENTS, count).in[IN_BYTES]);
    return MPI_SUCCESS;
}

static int api_status_set_elements_x(MPI_Status *status, struct datatype *datatype, MPI_Count count)
{
    return count < 0 ? call_negative_count("count", count)
                     : api_status_set_elements(status, datatype, count);
}

#include "entries/type_query.inc"
