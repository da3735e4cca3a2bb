/* Data representations with Fortran callbacks. */
#include "fortran/convert.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The count is an MPI_Fint, or an MPI_Count under MPI_Register_datarep_c. */
typedef void conversion_procedure(void *userbuf, const MPI_Fint *datatype, const void *count,
                                  void *filebuf, const MPI_Offset *position, MPI_Aint *state,
                                  MPI_Fint *ierror);
typedef void extent_procedure(const MPI_Fint *datatype, MPI_Aint *extent, MPI_Aint *state,
                              MPI_Fint *ierror);

struct datarep {
    conversion_procedure *read, *write;
    extent_procedure *extent;
    MPI_Aint state;
    struct datarep *next;
};

/* A representation is never unregistered. The list shows a leak checker that this is meant. */
static struct datarep *_Atomic registered;

/* MPI_CONVERSION_FN_NULL, which is known by its address and never called. */
static void conversion_fn_null(void)
{
}
MPIF_NAMES(conversion_fn_null, conversion_fn_null, CONVERSION_FN_NULL);
MPIF_NAMES(conversion_fn_null, conversion_fn_null_c, CONVERSION_FN_NULL_C);

/* The exported names, since a program that is not position-independent gives them addresses of
 * its own. */
static bool is_null(conversion_procedure *procedure)
{
    void (*given)(void) = (void (*)(void))procedure;
    return given == conversion_fn_null || given == mpi_conversion_fn_null_ ||
           given == mpi_conversion_fn_null_c_;
}

static int convert(struct datarep *datarep, conversion_procedure *procedure, void *userbuf,
                   MPI_Datatype datatype, const void *count, void *filebuf, MPI_Offset position)
{
    MPI_Fint error = MPI_SUCCESS;
    procedure(userbuf, &(MPI_Fint){PMPI_Type_c2f(datatype)}, count, filebuf, &position,
              &datarep->state, &error);
    return error;
}

#define CONVERSION(name, direction, Count)                                                         \
    static int name(void *userbuf, MPI_Datatype datatype, Count count, void *filebuf,              \
                    MPI_Offset position, void *context)                                            \
    {                                                                                              \
        struct datarep *datarep = context;                                                         \
        return convert(datarep, datarep->direction, userbuf, datatype, &count, filebuf, position); \
    }

CONVERSION(run_read, read, int)
CONVERSION(run_write, write, int)
CONVERSION(run_large_read, read, MPI_Count)
CONVERSION(run_large_write, write, MPI_Count)

static int run_extent(MPI_Datatype datatype, MPI_Aint *extent, void *context)
{
    struct datarep *datarep = context;
    MPI_Fint error = MPI_SUCCESS;
    datarep->extent(&(MPI_Fint){PMPI_Type_c2f(datatype)}, extent, &datarep->state, &error);
    return error;
}

static int register_any(const char *name, string_length length, struct datarep given, bool large)
{
    SCRATCH(scratch);
    struct datarep *datarep = allocate(sizeof *datarep);
    *datarep = given;
    const char *c_name = string_f2c(&scratch, name, length);
    bool reads = !is_null(given.read), writes = !is_null(given.write);
    int error = large ? MPI_Register_datarep_c(c_name, reads ? run_large_read : NULL,
                                               writes ? run_large_write : NULL, run_extent, datarep)
                      : MPI_Register_datarep(c_name, reads ? run_read : NULL,
                                             writes ? run_write : NULL, run_extent, datarep);
    if (error == MPI_SUCCESS)
        datarep->next = atomic_exchange_explicit(&registered, datarep, memory_order_relaxed);
    else
        free(datarep);
    return error;
}

static void register_datarep(const char *name, conversion_procedure *read,
                             conversion_procedure *write, extent_procedure *extent,
                             const MPI_Aint *state, MPI_Fint *ierror, string_length length)
{
    struct datarep given = {read, write, extent, *state, NULL};
    set_ierror(ierror, register_any(name, length, given, false));
}
ALL_NAMES(register_datarep, register_datarep, REGISTER_DATAREP);

static void register_datarep_c(const char *name, conversion_procedure *read,
                               conversion_procedure *write, extent_procedure *extent,
                               const MPI_Aint *state, MPI_Fint *ierror, string_length length)
{
    struct datarep given = {read, write, extent, *state, NULL};
    set_ierror(ierror, register_any(name, length, given, true));
}
F08_NAMES(register_datarep_c, register_datarep_c);
