/* Reading and writing a status. */
#include "api/status.h"
#include "api/call.h"
#include "datatype/datatype.h"

static int api_get_count(const MPI_Status *status, struct datatype *datatype, int64_t *count)
{
    int64_t bytes = status_bytes(status);
    if (datatype->size == 0)
        *count = bytes == 0 ? 0 : MPI_UNDEFINED;
    else
        *count = bytes % datatype->size == 0 ? bytes / datatype->size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int api_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status->MPI_internal[STATUS_CANCELLED] != 0;
    return MPI_SUCCESS;
}

static int api_status_set_cancelled(MPI_Status *status, int flag)
{
    status->MPI_internal[STATUS_CANCELLED] = flag != 0;
    return MPI_SUCCESS;
}

static int api_status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return MPI_SUCCESS;
}

static int api_status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return MPI_SUCCESS;
}

static int api_status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return MPI_SUCCESS;
}

static int api_status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return MPI_SUCCESS;
}

static int api_status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return MPI_SUCCESS;
}

static int api_status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return MPI_SUCCESS;
}

#include "entries/status.inc"
