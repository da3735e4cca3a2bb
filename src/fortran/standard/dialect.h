/* The dialect of Hearth's own mpif.h and modules: what Fortran's special arguments are, and what
 * the linker calls each procedure. A foreign ABI supplies a header with the same names. */
#ifndef HEARTH_FORTRAN_STANDARD_DIALECT_H
#define HEARTH_FORTRAN_STANDARD_DIALECT_H

#include <mpi.h>
#include <stdbool.h>

/* A sentinel is a common block, known by its address alone. The four for statuses are in mpi.h. */
extern MPI_Fint hearthbottom_[], hearthinplace_[], hearthbufferautomatic_[];
extern MPI_Fint hearthunweighted_[], hearthweightsempty_[], heartherrcodesignore_[];
extern char hearthargvnull_[], hearthargvsnull_[];

#define SENTINEL_TEST(name, block)                                                                 \
    static inline bool name(const void *argument)                                                  \
    {                                                                                              \
        return argument == (block);                                                                \
    }

SENTINEL_TEST(is_bottom, hearthbottom_)
SENTINEL_TEST(is_in_place, hearthinplace_)
SENTINEL_TEST(is_buffer_automatic, hearthbufferautomatic_)
SENTINEL_TEST(is_unweighted, hearthunweighted_)
SENTINEL_TEST(is_weights_empty, hearthweightsempty_)
SENTINEL_TEST(is_errcodes_ignore, heartherrcodesignore_)
SENTINEL_TEST(is_argv_null, hearthargvnull_)
SENTINEL_TEST(is_argvs_null, hearthargvsnull_)

static inline bool is_status_ignore(const void *argument)
{
    return argument == hearthstatusignore_ || argument == hearthf08statusignore_;
}

static inline bool is_statuses_ignore(const void *argument)
{
    return argument == hearthstatusesignore_ || argument == hearthf08statusesignore_;
}

static inline void *buffer_automatic_address(void)
{
    return hearthbufferautomatic_;
}

static inline int keyval_f2c(MPI_Fint keyval)
{
    return keyval;
}

/* Each macro exports the function `body`, given its MPI name in lower and in upper case. The
 * second underscore is for -fsecond-underscore and -ff2c. */
#define MPIF_NAMES(body, lower, UPPER)                                                             \
    EXPORT_AS(body, mpi_##lower##_);                                                               \
    EXPORT_AS(body, mpi_##lower##__);                                                              \
    EXPORT_AS(body, pmpi_##lower##_);                                                              \
    EXPORT_AS(body, pmpi_##lower##__)

#define WITH_PROFILING_NAME(body, name)                                                            \
    EXPORT_AS(body, name);                                                                         \
    EXPORT_AS(body, p##name)

/* mpi_f08 procedures with no buffer */
#define F08_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_f08_)
#define F08_LARGE_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_c_f08_)

/* Those that take a buffer by its address: here, the forms under mpi_f08 take descriptors. */
#define F08_ADDRESS_NAMES(body, lower) _Static_assert(1, "no such names")

/* Those that take a buffer by its descriptor */
#define F08_SECTION_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_f08ts_)
#define F08_LARGE_SECTION_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_c_f08ts_)

/* Those whose buffer outlasts the call are BIND(C), because to any other procedure gfortran passes
 * a section such as particles(:)%x as a temporary copy. */
#define F08_LASTING_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_f08ts)
#define F08_LARGE_LASTING_NAMES(body, lower) WITH_PROFILING_NAME(body, mpi_##lower##_c_f08ts)
#define READ_LASTING_ARRAY hearth_read_c_descriptor

#endif
