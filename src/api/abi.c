/* What the library says about its ABI. Its Fortran types have fixed sizes, those of GNU Fortran. */
#include "api/call.h"
#include "datatype/datatype.h"
#include "object/info.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int api_abi_get_version(int *abi_major, int *abi_minor)
{
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

static void set_size(struct info *info, const char *key, MPI_Datatype type)
{
    char size[24];
    snprintf(size, sizeof size, "%" PRId64, datatype_predefined(type)->size);
    info_set(info, key, size);
}

static int api_abi_get_info(struct info **info)
{
    *info = info_create();
    set_size(*info, "mpi_aint_size", MPI_AINT);
    set_size(*info, "mpi_count_size", MPI_COUNT);
    set_size(*info, "mpi_offset_size", MPI_OFFSET);
    return MPI_SUCCESS;
}

static int api_abi_get_fortran_info(struct info **info)
{
    static const char *const optional_types[] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",      "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",          "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex",
    };
    *info = info_create();
    set_size(*info, "mpi_logical_size", MPI_LOGICAL);
    set_size(*info, "mpi_integer_size", MPI_INTEGER);
    set_size(*info, "mpi_real_size", MPI_REAL);
    set_size(*info, "mpi_double_precision_size", MPI_DOUBLE_PRECISION);
    for (size_t i = 0; i < LENGTH_OF(optional_types); i++) {
        char key[MPI_MAX_INFO_KEY];
        snprintf(key, sizeof key, "mpi_%s_supported", optional_types[i]);
        info_set(*info, key, "true");
    }
    return MPI_SUCCESS;
}

static int api_abi_set_fortran_info(struct info *info)
{
    (void)info;
    return fail(
        MPI_ERR_ABI,
        "the sizes of the Fortran types are fixed; read them with MPI_Abi_get_fortran_info");
}

static int check_booleans(int logical_size, const void *logical_true, const void *logical_false)
{
    if (logical_size < 1 || logical_size > 16 || (logical_size & (logical_size - 1)))
        return fail(MPI_ERR_ARG, "logical_size is %d; pass 1, 2, 4, 8 or 16", logical_size);
    if (!logical_true || !logical_false)
        return call_null_pointer(logical_true ? "logical_false" : "logical_true");
    return MPI_SUCCESS;
}

static int api_abi_get_fortran_booleans(int logical_size, void *logical_true, void *logical_false,
                                        int *is_set)
{
    TRY(check_booleans(logical_size, logical_true, logical_false));
    memset(logical_false, 0, logical_size);
    memset(logical_true, 0, logical_size);
    *(char *)logical_true = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

static int api_abi_set_fortran_booleans(int logical_size, void *logical_true, void *logical_false)
{
    TRY(check_booleans(logical_size, logical_true, logical_false));
    return fail(
        MPI_ERR_ABI,
        "the Fortran booleans are set already; read them with MPI_Abi_get_fortran_booleans");
}

#include "entries/abi.inc"
