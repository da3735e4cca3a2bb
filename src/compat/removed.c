/* The calls that MPI 3.0 removed, which both ABIs still have. */
#include "compat/glue.h"

#define REMOVED(name, parameters, call)                                                            \
    static int FOREIGN_##name parameters                                                           \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    FOREIGN_EXPORT(name)

static int find_upper_bound(FOREIGN_Datatype type, FOREIGN_Aint *ub)
{
    FOREIGN_Aint lb;
    TRY(FOREIGN_Type_get_extent(type, &lb, ub));
    *ub += lb;
    return FOREIGN_SUCCESS;
}

// clang-format off
REMOVED(Address, (const void *location, FOREIGN_Aint *address),
        FOREIGN_Get_address(location, address))
REMOVED(Errhandler_create, (FOREIGN_Comm_errhandler_function *function, FOREIGN_Errhandler *handler),
        FOREIGN_Comm_create_errhandler(function, handler))
REMOVED(Errhandler_get, (FOREIGN_Comm comm, FOREIGN_Errhandler *handler),
        FOREIGN_Comm_get_errhandler(comm, handler))
REMOVED(Errhandler_set, (FOREIGN_Comm comm, FOREIGN_Errhandler handler),
        FOREIGN_Comm_set_errhandler(comm, handler))
REMOVED(Type_extent, (FOREIGN_Datatype type, FOREIGN_Aint *extent),
        FOREIGN_Type_get_extent(type, &(FOREIGN_Aint){0}, extent))
REMOVED(Type_lb, (FOREIGN_Datatype type, FOREIGN_Aint *lb),
        FOREIGN_Type_get_extent(type, lb, &(FOREIGN_Aint){0}))
REMOVED(Type_ub, (FOREIGN_Datatype type, FOREIGN_Aint *ub),
        find_upper_bound(type, ub))
REMOVED(Type_hindexed, (int count, const int lengths[], const FOREIGN_Aint displacements[],
                        FOREIGN_Datatype old, FOREIGN_Datatype *type),
        FOREIGN_Type_create_hindexed(count, lengths, displacements, old, type))
REMOVED(Type_hvector, (int count, int length, FOREIGN_Aint stride, FOREIGN_Datatype old,
                       FOREIGN_Datatype *type),
        FOREIGN_Type_create_hvector(count, length, stride, old, type))
REMOVED(Type_struct, (int count, const int lengths[], const FOREIGN_Aint displacements[],
                      const FOREIGN_Datatype old[], FOREIGN_Datatype *type),
        FOREIGN_Type_create_struct(count, lengths, displacements, old, type))
// clang-format on
