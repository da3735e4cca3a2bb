#ifndef HEARTH_API_COMPLETION_H
#define HEARTH_API_COMPLETION_H

#include <mpi.h>

/* The index that this thread's MPI_Waitany or MPI_Testany would now give without a scan of the
 * whole array, or MPI_UNDEFINED. */
int completion_foresee(int count, const MPI_Request *requests);

#endif
