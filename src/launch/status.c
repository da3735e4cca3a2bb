#include "launch/status.h"

#include "base/error.h"
#include "launch/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int status_after_error(int error)
{
    complain("%s", error_detail(error));
    if (error == MPI_ERR_NO_SUCH_FILE)
        return STATUS_NOT_FOUND;
    if (error == MPI_ERR_ACCESS)
        return STATUS_CANNOT_RUN;
    return error == MPI_ERR_ARG ? STATUS_USAGE : STATUS_FAILED;
}

int status_after_printing(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    complain("cannot write: %s", strerror(errno));
    return STATUS_FAILED;
}
