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
    bool has_isolated_ranks; /* with no neighbour; the same on all ranks */
};

/* The lists live as long as the communicator. Gives MPI_ERR_TOPOLOGY if it has no topology. */
int topology_neighbours(const struct comm *comm, struct neighbours *neighbours);

/* Never changes once it is made, so duplicates of a communicator share it. */
struct topology {
    struct comm_extension extension;
    atomic_int references;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    struct neighbours neighbours;
    union {
        struct {
            int dimensions;
            const int *extents, *is_periodic;
        } grid;
        struct {
            /* Node i's edges end at ends[i], and start where those of node i - 1 end. */
            const int *ends, *edges;
        } graph;
        struct {
            const int *of_sources, *of_destinations; /* NULL if the graph is unweighted */
        } weights;
    };
    int *unused; /* the part of `numbers` that no list has taken yet */
    int numbers[];
};

/* Has room for `count` numbers in all its lists. */
struct topology *topology_create(int kind, size_t count);
/* Takes room for a list, and fills it from `values` unless that is NULL. */
int *topology_add_list(struct topology *topology, const int *values, size_t count);
void topology_attach(struct comm *comm, struct topology *topology);
void topology_share(struct comm *duplicate, const struct comm *original);

/* NULL if there is none. */
static inline const struct topology *topology_of(const struct comm *comm)
{
    return (const struct topology *)comm->extensions[COMM_TOPOLOGY];
}

/* Gives MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
int topology_require(const struct comm *comm, int kind, const struct topology **topology);

/* Collective: a communicator of the first `size` ranks, in their order, and NULL for the rest. */
int topology_make_comm(struct comm *comm, int size, struct comm **made);

#endif
