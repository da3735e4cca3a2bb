/* Datatype calls with constants among their plain integers. */
#include "compat/glue.h"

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
