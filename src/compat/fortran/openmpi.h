/* Open MPI's dialect of the Fortran bindings; fortran/standard/dialect.h explains the names. */
#ifndef HEARTH_COMPAT_FORTRAN_OPENMPI_H
#define HEARTH_COMPAT_FORTRAN_OPENMPI_H

#include "compat/openmpi/sentinels.h"
#include "fortran/names.h"

#include <mpi.h>
#include <stdbool.h>

SENTINEL_TEST(is_bottom, argument == &mpi_fortran_bottom_)
SENTINEL_TEST(is_in_place, argument == &mpi_fortran_in_place_)
SENTINEL_TEST(is_status_ignore, argument == mpi_fortran_status_ignore_)
SENTINEL_TEST(is_statuses_ignore, argument == mpi_fortran_statuses_ignore_)
SENTINEL_TEST(is_errcodes_ignore, argument == &mpi_fortran_errcodes_ignore_)
SENTINEL_TEST(is_unweighted, argument == &mpi_fortran_unweighted_)
SENTINEL_TEST(is_weights_empty, argument == &mpi_fortran_weights_empty_)
SENTINEL_TEST(is_argv_null, argument == &mpi_fortran_argv_null_)
SENTINEL_TEST(is_argvs_null, argument == &mpi_fortran_argvs_null_)

/* Fortran has no such constant before Open MPI 6. */
SENTINEL_TEST(is_buffer_automatic, argument == MPI_BUFFER_AUTOMATIC)

static inline void *buffer_automatic_address(void)
{
    return MPI_BUFFER_AUTOMATIC;
}

static inline int keyval_f2c(MPI_Fint keyval)
{
    return keyval;
}

/* Its mpi_f08 passes a buffer's address, as mpif.h does, and has no large counts. */
#define F08_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_f08_)
#define F08_ADDRESS_NAMES(body, lower) F08_NAMES(body, lower)
#define F08_SECTION_NAMES(body, lower) NO_NAMES
#define F08_LARGE_NAMES(body, lower) NO_NAMES
#define F08_LARGE_SECTION_NAMES(body, lower) NO_NAMES

#endif
