/* For the tests of trimming. */
#ifndef TESTS_COLL_OWN_REGIONS_H
#define TESTS_COLL_OWN_REGIONS_H

#include "observe.h"

/* An alltoall of integers. MPI_Alltoall itself may use pair buffers, which are never trimmed. */
static inline void exchange_in_own_regions(const int *out, int *in, int count, MPI_Comm comm)
{
    int *counts = test_allocate(2 * sizeof(int) * world_size), *places = counts + world_size;
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = count;
        places[rank] = rank * count;
    }
    MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, comm);
    free(counts);
}

#endif
