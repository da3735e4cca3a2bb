/* The procedures that MPI 3.0 removed, which old codes still call. They hold addresses and
 * displacements in default integers. */
#include "fortran/convert.h"

/* Only the low half of an address fits, but differences of near addresses still come out right. */
static void address(const void *location, MPI_Fint *result, MPI_Fint *ierror)
{
    MPI_Aint wide = 0;
    set_ierror(ierror, MPI_Get_address(buffer_f2c(location), &wide));
    *result = (MPI_Fint)wide;
}
MPIF_NAMES(address, address, ADDRESS);

static void get_bound(MPI_Fint datatype, bool add_lower, bool add_extent, MPI_Fint *result,
                      MPI_Fint *ierror)
{
    MPI_Aint lower = 0, extent = 0;
    set_ierror(ierror, MPI_Type_get_extent(PMPI_Type_f2c(datatype), &lower, &extent));
    MPI_Aint sum = (add_lower ? lower : 0) + (add_extent ? extent : 0);
    *result = sum == (MPI_Fint)sum ? (MPI_Fint)sum : MPI_UNDEFINED;
}

static void type_extent(const MPI_Fint *datatype, MPI_Fint *extent, MPI_Fint *ierror)
{
    get_bound(*datatype, false, true, extent, ierror);
}
MPIF_NAMES(type_extent, type_extent, TYPE_EXTENT);

static void type_lb(const MPI_Fint *datatype, MPI_Fint *lower, MPI_Fint *ierror)
{
    get_bound(*datatype, true, false, lower, ierror);
}
MPIF_NAMES(type_lb, type_lb, TYPE_LB);

static void type_ub(const MPI_Fint *datatype, MPI_Fint *upper, MPI_Fint *ierror)
{
    get_bound(*datatype, true, true, upper, ierror);
}
MPIF_NAMES(type_ub, type_ub, TYPE_UB);

static MPI_Aint *widen(struct scratch *scratch, const MPI_Fint *displacements, int count)
{
    MPI_Aint *wide = scratch_take(scratch, count, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = displacements[i];
    return wide;
}

static void type_hvector(const MPI_Fint *count, const MPI_Fint *blocklength, const MPI_Fint *stride,
                         const MPI_Fint *oldtype, MPI_Fint *newtype, MPI_Fint *ierror)
{
    MPI_Datatype made = MPI_DATATYPE_NULL;
    set_ierror(ierror, MPI_Type_create_hvector(*count, *blocklength, *stride,
                                               PMPI_Type_f2c(*oldtype), &made));
    *newtype = PMPI_Type_c2f(made);
}
MPIF_NAMES(type_hvector, type_hvector, TYPE_HVECTOR);

static void type_hindexed(const MPI_Fint *count, const MPI_Fint *blocklengths,
                          const MPI_Fint *displacements, const MPI_Fint *oldtype, MPI_Fint *newtype,
                          MPI_Fint *ierror)
{
    SCRATCH(scratch);
    MPI_Datatype made = MPI_DATATYPE_NULL;
    set_ierror(ierror, MPI_Type_create_hindexed(*count, blocklengths,
                                                widen(&scratch, displacements, *count),
                                                PMPI_Type_f2c(*oldtype), &made));
    *newtype = PMPI_Type_c2f(made);
}
MPIF_NAMES(type_hindexed, type_hindexed, TYPE_HINDEXED);

static void type_struct(const MPI_Fint *count, const MPI_Fint *blocklengths,
                        const MPI_Fint *displacements, const MPI_Fint *types, MPI_Fint *newtype,
                        MPI_Fint *ierror)
{
    SCRATCH(scratch);
    MPI_Datatype made = MPI_DATATYPE_NULL;
    set_ierror(ierror,
               MPI_Type_struct(*count, (int *)blocklengths, widen(&scratch, displacements, *count),
                               datatypes_f2c(&scratch, types, *count), &made));
    *newtype = PMPI_Type_c2f(made);
}
MPIF_NAMES(type_struct, type_struct, TYPE_STRUCT);

static void errhandler_set(const MPI_Fint *comm, const MPI_Fint *errhandler, MPI_Fint *ierror)
{
    set_ierror(ierror,
               MPI_Comm_set_errhandler(PMPI_Comm_f2c(*comm), PMPI_Errhandler_f2c(*errhandler)));
}
MPIF_NAMES(errhandler_set, errhandler_set, ERRHANDLER_SET);

static void errhandler_get(const MPI_Fint *comm, MPI_Fint *errhandler, MPI_Fint *ierror)
{
    MPI_Errhandler found = MPI_ERRHANDLER_NULL;
    set_ierror(ierror, MPI_Comm_get_errhandler(PMPI_Comm_f2c(*comm), &found));
    *errhandler = PMPI_Errhandler_c2f(found);
}
MPIF_NAMES(errhandler_get, errhandler_get, ERRHANDLER_GET);
