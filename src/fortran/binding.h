/* What every Fortran entry point uses.
 *
 * An entry point is a C function with Fortran's calling convention: each argument by address, then
 * the length of each string by value. An absent optional argument is a null pointer, and an mpi_f08
 * handle is a struct of one integer, so one function serves mpif.h and both modules. It converts
 * its arguments and makes one public MPI call, so that it works on any MPI with the same ABI, and
 * so that a tool that intercepts C calls sees Fortran's too.
 *
 * A LOGICAL needs no conversion: C takes any nonzero value for true, and every compiler takes 1. */
#ifndef HEARTH_FORTRAN_BINDING_H
#define HEARTH_FORTRAN_BINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef FORTRAN_DIALECT
#define FORTRAN_DIALECT "fortran/standard/dialect.h"
#endif
#include FORTRAN_DIALECT

/* For a procedure that is the same in mpif.h and in mpi_f08. */
#define ALL_NAMES(body, lower, UPPER)                                                              \
    MPIF_NAMES(body, lower, UPPER);                                                                \
    F08_NAMES(body, lower)

/* Compilers pass a string's length as an int or as a size_t; the low half is right for both. */
typedef int string_length;

static inline void set_ierror(MPI_Fint *ierror, int error)
{
    if (ierror)
        *ierror = error;
}

static inline void *buffer_f2c(const void *buffer)
{
    if (is_in_place(buffer))
        return MPI_IN_PLACE;
    return is_bottom(buffer) ? MPI_BOTTOM : (void *)buffer;
}

void *attached_buffer_f2c(const void *buffer);
void *attached_buffer_c2f(void *buffer);

/* Programs mix up the two sentinels, which C lets pass, so either means both. */
static inline MPI_Status *status_f2c(const MPI_Fint *status)
{
    return is_status_ignore(status) || is_statuses_ignore(status) ? MPI_STATUS_IGNORE
                                                                  : (MPI_Status *)status;
}

static inline MPI_Status *statuses_f2c(const MPI_Fint *statuses)
{
    return status_f2c(statuses) == MPI_STATUS_IGNORE ? MPI_STATUSES_IGNORE : (MPI_Status *)statuses;
}

static inline int *weights_f2c(const MPI_Fint *weights)
{
    if (is_unweighted(weights))
        return MPI_UNWEIGHTED;
    return is_weights_empty(weights) ? MPI_WEIGHTS_EMPTY : (int *)weights;
}

/* Fortran counts from 1. MPI_UNDEFINED, which is negative, stays, also as `count`. */
static inline void indices_c2f(MPI_Fint *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] >= 0;
}

/* A code for an error that the bindings found themselves, with `message` as its string. */
int error_code_with(int error_class, const char *message);

/* Raises such an error and returns its code. `comm` may be null. */
int raise_error(const MPI_Fint *comm, int error_class, const char *message);

/* Ends the job if there is no memory. The block is zeroed. */
void *allocate(size_t bytes) __attribute__((malloc, returns_nonnull));

#endif
