/* The calls that read a status's public fields, or copy it between languages. */
#include "api/call.h"
#include "compat/glue.h"

#define FIELD_READER(name, field)                                                                  \
    int FOREIGN_Status_get_##name(const FOREIGN_Status *status, int *value)                        \
    {                                                                                              \
        if (!status_is_given(status) || !value)                                                    \
            return plain_Status_get_##name(status, value);                                         \
        *value = status->field;                                                                    \
        return FOREIGN_SUCCESS;                                                                    \
    }

FIELD_READER(source, FOREIGN_SOURCE)
FIELD_READER(tag, FOREIGN_TAG)
FIELD_READER(error, FOREIGN_ERROR)
FOREIGN_EXPORT(Status_get_source)
FOREIGN_EXPORT(Status_get_tag)
FOREIGN_EXPORT(Status_get_error)

static_assert(sizeof(FOREIGN_Status) == FOREIGN_F_STATUS_SIZE * sizeof(int),
              "C, mpif.h and mpi_f08 lay a status out alike");

static int copy_foreign_status(const void *from, void *to)
{
    if (!status_is_given(from) || !status_is_given(to))
        return glue_raise("MPI_Status_f2c or its kin", call_null_pointer("a status"));
    memmove(to, from, sizeof(FOREIGN_Status));
    return FOREIGN_SUCCESS;
}

#define STATUS_CONVERSION(name)                                                                    \
    FOREIGN_ALIAS(MPI_Status_##name, copy_foreign_status)                                          \
    FOREIGN_ALIAS(PMPI_Status_##name, copy_foreign_status)

STATUS_CONVERSION(c2f)
STATUS_CONVERSION(f2c)
STATUS_CONVERSION(c2f08)
STATUS_CONVERSION(f082c)
STATUS_CONVERSION(f2f08)
STATUS_CONVERSION(f082f)
