/* What the library says about itself, and the other calls that depend on the ABI as a whole. */
#include "base/error.h"
#include "base/version.h"
#include "compat/glue.h"

/* Programs compare this with their mpi.h. */
int FOREIGN_Get_version(int *version, int *subversion)
{
    TRY(plain_Get_version(version, subversion));
    *version = FOREIGN_VERSION;
    *subversion = FOREIGN_SUBVERSION;
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Get_version)

int FOREIGN_Get_library_version(char *version, int *resultlen)
{
    TRY(plain_Get_library_version(version, resultlen));
    string_to_foreign(version, FOREIGN_MAX_LIBRARY_VERSION_STRING,
                      "Hearth MPI " HEARTH_VERSION ", with " FOREIGN_DESCRIPTION, resultlen);
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Get_library_version)

/* The standard's answer for a library that does not have its ABI. */
int FOREIGN_Abi_get_version(int *abi_major, int *abi_minor)
{
    TRY(plain_Abi_get_version(abi_major, abi_minor));
    *abi_major = *abi_minor = -1;
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Abi_get_version)

/* Hearth never returns these, but bindings for other languages ask about every class. */
static bool is_vendor_class(int code)
{
    return code >= FIRST_VENDOR_CLASS && code <= LAST_VENDOR_CLASS;
}

int FOREIGN_Error_class(int errorcode, int *errorclass)
{
    if (!is_vendor_class(errorcode) || !errorclass)
        return plain_Error_class(errorcode, errorclass);
    *errorclass = errorcode;
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Error_class)

int FOREIGN_Error_string(int errorcode, char *string, int *resultlen)
{
    if (!is_vendor_class(errorcode) || !string || !resultlen)
        return plain_Error_string(errorcode, string, resultlen);
    string_to_foreign(string, FOREIGN_MAX_ERROR_STRING, "an error of a vendor's extension",
                      resultlen);
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Error_string)

/* The program could not read a longer key or value back. */
int FOREIGN_Info_set(FOREIGN_Info info, const char *key, const char *value)
{
    if (key && strlen(key) >= FOREIGN_MAX_INFO_KEY)
        return glue_raise("MPI_Info_set",
                          fail(MPI_ERR_INFO_KEY, "the key has %zu characters; this ABI allows %d",
                               strlen(key), FOREIGN_MAX_INFO_KEY - 1));
    if (value && strlen(value) > FOREIGN_MAX_INFO_VAL)
        return glue_raise("MPI_Info_set", fail(MPI_ERR_INFO_VALUE,
                                               "the value has %zu characters; this ABI allows %d",
                                               strlen(value), FOREIGN_MAX_INFO_VAL));
    return plain_Info_set(info, key, value);
}
FOREIGN_EXPORT(Info_set)

/* Open MPI numbers the levels of the hardware between MPI_COMM_TYPE_SHARED and the later types. */
static const char *hardware_level(int split_type)
{
    static const char *const levels[] = {"PU",      "Core",    "L1Cache",  "L2Cache",
                                         "L3Cache", "Package", "NUMANode", "Machine",
                                         "Machine", "Machine", "Machine"};
    unsigned position = (unsigned)split_type - 1;
    return !FOREIGN_HANDLES_ARE_INTEGERS && position < LENGTH_OF(levels) ? levels[position] : NULL;
}

int FOREIGN_Comm_split_type(FOREIGN_Comm comm, int split_type, int key, FOREIGN_Info info,
                            FOREIGN_Comm *newcomm)
{
    const char *level = hardware_level(split_type);
    if (!level)
        return plain_Comm_split_type(comm, split_type, key, info, newcomm);
    MPI_Info guide;
    TRY(error_to_foreign(hearth_Info_create(&guide)));
    hearth_Info_set(guide, "mpi_hw_resource_type", level);
    int code = plain_Comm_split_type(comm, FOREIGN_COMM_TYPE_HW_GUIDED, key, info_to_foreign(guide),
                                     newcomm);
    hearth_Info_free(&guide);
    return code;
}
FOREIGN_EXPORT(Comm_split_type)
