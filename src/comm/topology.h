/* Process topologies. Whatever its kind, a topology lists the caller's neighbours. */
#ifndef HEARTH_COMM_TOPOLOGY_H
#define HEARTH_COMM_TOPOLOGY_H

#include "object/comm.h"

/* In the order that neighbourhood collectives use. A rank may appear more than once. In a Cartesian
 * topology both lists hold, for each dimension, the lower and then the upper neighbour, with
 * MPI_PROC_NULL beyond an edge; there, what is sent in slot i arrives in slot i ^ 1. */
struct neighbours {
    int in_count, out_count;
    const int *sources, *destinations;
    bool is_cartesian;
};

/* The lists live as long as the communicator. Gives MPI_ERR_TOPOLOGY if it has no topology. */
int topology_neighbours(const struct comm *comm, struct neighbours *neighbours);

#endif
