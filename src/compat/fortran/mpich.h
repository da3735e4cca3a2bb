/* MPICH's dialect of the Fortran bindings; fortran/standard/dialect.h explains the names. */
#ifndef HEARTH_COMPAT_FORTRAN_MPICH_H
#define HEARTH_COMPAT_FORTRAN_MPICH_H

#include "compat/mpich/sentinels.h"
#include "fortran/names.h"

#include <mpi.h>
#include <stdbool.h>

#define LINK_CONSTANT(name) f08_##name __asm__("__mpi_f08_link_constants_MOD_mpi_" #name)

#pragma GCC visibility push(default)
extern int LINK_CONSTANT(unweighted), LINK_CONSTANT(weights_empty);
extern int LINK_CONSTANT(errcodes_ignore), LINK_CONSTANT(buffer_automatic);
extern char LINK_CONSTANT(argv_null), LINK_CONSTANT(argvs_null);
#pragma GCC visibility pop

/* In a program whose default integers have 8 bytes, such as NWChem, a member of a common block
 * lies at twice the offset. */
static inline bool is_in_first_block(const void *argument, size_t offset)
{
    const char *block = (const char *)&mpipriv1_;
    return argument == block + offset || argument == block + 2 * offset;
}

SENTINEL_TEST(is_bottom, argument == &mpipriv1_.bottom || argument == &MPIR_F08_MPI_BOTTOM)
SENTINEL_TEST(is_in_place, is_in_first_block(argument, offsetof(struct mpipriv1, in_place)) ||
                               argument == &MPIR_F08_MPI_IN_PLACE)
SENTINEL_TEST(is_status_ignore,
              is_in_first_block(argument, offsetof(struct mpipriv1, status_ignore)) ||
                  argument == MPIR_F08_MPI_STATUS_IGNORE_OBJ)
SENTINEL_TEST(is_statuses_ignore,
              argument == mpipriv2_.statuses_ignore || argument == MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
SENTINEL_TEST(is_errcodes_ignore,
              argument == &mpipriv2_.errcodes_ignore || argument == &f08_errcodes_ignore)
SENTINEL_TEST(is_unweighted, argument == &mpifcmb5_ || argument == &f08_unweighted)
SENTINEL_TEST(is_weights_empty, argument == &mpifcmb9_ || argument == &f08_weights_empty)
SENTINEL_TEST(is_buffer_automatic, argument == &mpifcmba_ || argument == &f08_buffer_automatic)
SENTINEL_TEST(is_argv_null, argument == &mpiprivc_.argv_null || argument == &f08_argv_null)
SENTINEL_TEST(is_argvs_null, argument == &mpiprivc_.argvs_null || argument == &f08_argvs_null)

static inline void *buffer_automatic_address(void)
{
    return &mpifcmba_;
}

/* A predefined key's value in Fortran is one more than its odd value in C. */
static inline int keyval_f2c(MPI_Fint keyval)
{
    return keyval > MPI_TAG_UB && keyval <= MPI_WIN_MODEL + 1 && keyval % 2 == 0 ? keyval - 1
                                                                                 : keyval;
}

/* The library watches calls below its glue, where a handle is its object's index. */
#define WATCHED_HANDLE(handle) ((uintptr_t)(handle) & ((1U << 26) - 1))

#define F08_NAME(body, name)                                                                       \
    EXPORT_AS(body, mpi_##name);                                                                   \
    EXPORT_AS(body, pmpir_##name)

#define F08_NAMES(body, lower) F08_NAME(body, lower##_f08_)
#define F08_SECTION_NAMES(body, lower) F08_NAME(body, lower##_f08ts_)
#define F08_ADDRESS_NAMES(body, lower) NO_NAMES

/* MPICH 4.0 had a suffix of its own for large counts. */
#define F08_LARGE_NAMES(body, lower)                                                               \
    F08_NAME(body, lower##_c_f08_);                                                                \
    F08_NAME(body, lower##_f08_large_)
#define F08_LARGE_SECTION_NAMES(body, lower)                                                       \
    F08_NAME(body, lower##_c_f08ts_);                                                              \
    F08_NAME(body, lower##_f08ts_large_)

#endif
