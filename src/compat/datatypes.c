/* Datatype calls with constants among their plain integers, and the types that the standard lacks.
 */
#include "compat/glue.h"

#include <pthread.h>

/* MPIX_C_FLOAT16 is MPI_REAL2 under a handle of its own, so that decoding tells them apart. */
static void make_float16(void)
{
    static struct datatype float16;
    memcpy(&float16, datatype_predefined(MPI_REAL2), sizeof float16);
    float16.given_name = NULL;
    datatype_set_name(&float16, "MPIX_C_FLOAT16");
    object_register_predefined(&float16.object, OBJECT_DATATYPE,
                               (void *)(uintptr_t)SPARE_INDEX_OF_C_FLOAT16);
}

/* Not a constructor function, as nothing orders those after the core's. */
void glue_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_float16);
}

/* The _c constructors keep their sizes elsewhere, so positions count from the end: the order comes
 * last, and in a darray it follows the distributions, their arguments and the process grid. */
static void translate_contents(FOREIGN_Datatype datatype, int integers[])
{
    MPI_Count count, unused;
    int combiner;
    hearth_Type_get_envelope_c(datatype_to_native(datatype), &count, &unused, &unused, &unused,
                               &combiner);
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return;
    int *order = &integers[count - 1];
    *order = order_constant_to_foreign(*order);
    if (combiner == MPI_COMBINER_SUBARRAY)
        return;
    ptrdiff_t dimensions = integers[2];
    int *distributions = order - 3 * dimensions, *block_sizes = order - 2 * dimensions;
    for (ptrdiff_t i = 0; i < dimensions; i++) {
        distributions[i] = distribution_constant_to_foreign(distributions[i]);
        block_sizes[i] = block_size_to_foreign(block_sizes[i]);
    }
}

int FOREIGN_Type_get_contents(FOREIGN_Datatype datatype, int max_integers, int max_addresses,
                              int max_datatypes, int array_of_integers[],
                              FOREIGN_Aint array_of_addresses[],
                              FOREIGN_Datatype array_of_datatypes[])
{
    TRY(plain_Type_get_contents(datatype, max_integers, max_addresses, max_datatypes,
                                array_of_integers, array_of_addresses, array_of_datatypes));
    translate_contents(datatype, array_of_integers);
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Type_get_contents)

int FOREIGN_Type_get_contents_c(FOREIGN_Datatype datatype, FOREIGN_Count max_integers,
                                FOREIGN_Count max_addresses, FOREIGN_Count max_large_counts,
                                FOREIGN_Count max_datatypes, int array_of_integers[],
                                FOREIGN_Aint array_of_addresses[],
                                FOREIGN_Count array_of_large_counts[],
                                FOREIGN_Datatype array_of_datatypes[])
{
    TRY(plain_Type_get_contents_c(datatype, max_integers, max_addresses, max_large_counts,
                                  max_datatypes, array_of_integers, array_of_addresses,
                                  array_of_large_counts, array_of_datatypes));
    translate_contents(datatype, array_of_integers);
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT(Type_get_contents_c)

/* The members of a struct without its markers, and the bounds that those set. */
struct members {
    int count, *lengths;
    FOREIGN_Aint *displacements;
    FOREIGN_Datatype *types;
    FOREIGN_Aint lb, ub; /* INTPTR_MAX and INTPTR_MIN where there is no marker */
};

static void add_member(struct members *members, int length, FOREIGN_Aint displacement,
                       FOREIGN_Datatype type)
{
    if (type == FOREIGN_LB && length > 0)
        members->lb = min64(members->lb, displacement);
    if (type == FOREIGN_UB && length > 0)
        members->ub = max64(members->ub, displacement);
    if (type == FOREIGN_LB || type == FOREIGN_UB)
        return;
    members->lengths[members->count] = length;
    members->displacements[members->count] = displacement;
    members->types[members->count++] = type;
}

static int create_with_bounds(const struct members *members, FOREIGN_Datatype *newtype)
{
    FOREIGN_Datatype inner;
    TRY(plain_Type_create_struct(members->count, members->lengths, members->displacements,
                                 members->types, &inner));
    FOREIGN_Aint lb, extent;
    FOREIGN_Type_get_extent(inner, &lb, &extent);
    FOREIGN_Aint ub = members->ub != INTPTR_MIN ? members->ub : lb + extent;
    lb = members->lb != INTPTR_MAX ? members->lb : lb;
    int code = FOREIGN_Type_create_resized(inner, lb, ub - lb, newtype);
    FOREIGN_Type_free(&inner);
    return code;
}

static bool has_marker(int count, const FOREIGN_Datatype types[])
{
    for (int i = 0; types && i < count; i++)
        if (types[i] == FOREIGN_LB || types[i] == FOREIGN_UB)
            return true;
    return false;
}

int FOREIGN_Type_create_struct(int count, const int array_of_blocklengths[],
                               const FOREIGN_Aint array_of_displacements[],
                               const FOREIGN_Datatype array_of_types[], FOREIGN_Datatype *newtype)
{
    if (!array_of_blocklengths || !array_of_displacements || !has_marker(count, array_of_types))
        return plain_Type_create_struct(count, array_of_blocklengths, array_of_displacements,
                                        array_of_types, newtype);
    struct members members = {
        .lengths = memory_zeroed(count, sizeof(int)),
        .displacements = memory_zeroed(count, sizeof(FOREIGN_Aint)),
        .types = memory_zeroed(count, sizeof(FOREIGN_Datatype)),
        .lb = INTPTR_MAX,
        .ub = INTPTR_MIN,
    };
    for (int i = 0; i < count; i++)
        add_member(&members, array_of_blocklengths[i], array_of_displacements[i],
                   array_of_types[i]);
    int code = create_with_bounds(&members, newtype);
    free(members.lengths);
    free(members.displacements);
    free(members.types);
    return code;
}
FOREIGN_EXPORT(Type_create_struct)
