/* Cartesian topologies. Ranks run through the last dimension fastest. Arguments are valid. */
#ifndef HEARTH_COMM_GRID_H
#define HEARTH_COMM_GRID_H

#include "comm/topology.h"

/* These are collective, and return an error class. */
int grid_create(struct comm *comm, int dimensions, const int *extents, const int *is_periodic,
                struct comm **grid_comm);
int grid_slice(struct comm *comm, const int *is_kept, struct comm **slice);

void grid_coordinates(const struct topology *topology, int rank, int *coordinates);

/* The coordinate brought into range, or -1 if it is beyond an edge that does not wrap. */
int grid_wrap(const struct topology *topology, int dimension, int64_t coordinate);

/* The rank that is `steps` from `rank` along a dimension, or MPI_PROC_NULL. */
int grid_shift(const struct topology *topology, int rank, int dimension, int64_t steps);

/* Fills `factors` with `count` numbers whose product is `product`: largest first, and with the
 * least possible difference between the largest and the smallest. */
void grid_factorise(int product, int count, int *factors);

#endif
