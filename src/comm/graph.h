/* Graph and distributed-graph topologies. Arguments are valid. The functions that create one are
 * collective, and return an error class. */
#ifndef HEARTH_COMM_GRAPH_H
#define HEARTH_COMM_GRAPH_H

#include "comm/topology.h"

/* Some edges of one node. `weights` is NULL if they have none. */
struct edge_list {
    int count;
    const int *ranks, *weights;
};

int graph_create(struct comm *comm, int nodes, const int *ends, const int *edges,
                 struct comm **graph_comm);
struct edge_list graph_edges_of(const struct topology *topology, int node);

/* Each caller gives its own edges. */
int graph_create_adjacent(struct comm *comm, struct edge_list in, struct edge_list out,
                          bool is_weighted, struct comm **graph_comm);

/* Each caller gives any edges: sources[i] has the next degrees[i] of `targets`. */
int graph_create_distributed(struct comm *comm, int source_count, const int *sources,
                             const int *degrees, struct edge_list targets, bool is_weighted,
                             struct comm **graph_comm);

#endif
