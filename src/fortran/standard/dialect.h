/* The dialect of Hearth's own mpif.h and modules: what Fortran's special arguments are, and what
 * the linker calls each procedure. A foreign ABI supplies a header with the same names. */
#ifndef HEARTH_FORTRAN_STANDARD_DIALECT_H
#define HEARTH_FORTRAN_STANDARD_DIALECT_H

#include "fortran/names.h"

#include <mpi.h>
#include <stdbool.h>

/* A sentinel is a common block, known by its address alone. Each spelling of its name is a block of
 * its own, because a program's copy of one would not move an alias with it. */
#define SPELLINGS(lower, UPPER) hearth##lower##_[], hearth##lower[], HEARTH##UPPER[]
#define IS_BLOCK(lower, UPPER)                                                                     \
    (argument == hearth##lower##_ || argument == hearth##lower || argument == HEARTH##UPPER)
#define SENTINEL(name, type, lower, UPPER)                                                         \
    extern type SPELLINGS(lower, UPPER);                                                           \
    SENTINEL_TEST(name, IS_BLOCK(lower, UPPER))

SENTINEL(is_bottom, MPI_Fint, bottom, BOTTOM)
SENTINEL(is_in_place, MPI_Fint, inplace, INPLACE)
SENTINEL(is_buffer_automatic, MPI_Fint, bufferautomatic, BUFFERAUTOMATIC)
SENTINEL(is_unweighted, MPI_Fint, unweighted, UNWEIGHTED)
SENTINEL(is_weights_empty, MPI_Fint, weightsempty, WEIGHTSEMPTY)
SENTINEL(is_errcodes_ignore, MPI_Fint, errcodesignore, ERRCODESIGNORE)
SENTINEL(is_argv_null, char, argvnull, ARGVNULL)
SENTINEL(is_argvs_null, char, argvsnull, ARGVSNULL)
SENTINEL(is_f_status_ignore, MPI_Fint, statusignore, STATUSIGNORE)
SENTINEL(is_f_statuses_ignore, MPI_Fint, statusesignore, STATUSESIGNORE)
SENTINEL(is_f08_status_ignore, MPI_F08_status, f08statusignore, F08STATUSIGNORE)
SENTINEL(is_f08_statuses_ignore, MPI_F08_status, f08statusesignore, F08STATUSESIGNORE)

SENTINEL_TEST(is_status_ignore, is_f_status_ignore(argument) || is_f08_status_ignore(argument))
SENTINEL_TEST(is_statuses_ignore,
              is_f_statuses_ignore(argument) || is_f08_statuses_ignore(argument))

static inline void *buffer_automatic_address(void)
{
    return hearthbufferautomatic_;
}

static inline int keyval_f2c(MPI_Fint keyval)
{
    return keyval;
}

/* mpi_f08 procedures with no buffer */
#define F08_NAMES(body, lower) LOWER_CASE_NAMES(body, mpi_##lower##_f08)
#define F08_LARGE_NAMES(body, lower) LOWER_CASE_NAMES(body, mpi_##lower##_c_f08)

/* Those that take a buffer by its address: here, the forms under mpi_f08 take descriptors. */
#define F08_ADDRESS_NAMES(body, lower) NO_NAMES

/* Those that take a buffer by its descriptor */
#define F08_SECTION_NAMES(body, lower) LOWER_CASE_NAMES(body, mpi_##lower##_f08ts)
#define F08_LARGE_SECTION_NAMES(body, lower) LOWER_CASE_NAMES(body, mpi_##lower##_c_f08ts)

/* Those whose buffer outlasts the call are BIND(C), because to any other procedure gfortran passes
 * a section such as particles(:)%x as a temporary copy. */
#define F08_LASTING_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_f08ts)
#define F08_LARGE_LASTING_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_c_f08ts)
#define READ_LASTING_ARRAY hearth_read_c_descriptor

#endif
