/* Cartesian, graph and distributed-graph topologies. Ranks are never reordered. */
#include "api/comm_arguments.h"
#include "base/memory.h"
#include "comm/graph.h"
#include "comm/grid.h"
#include "comm/hints.h"

#include <stdlib.h>
#include <string.h>

/* Gives as much of a list as the caller has room for. */
static int give_list(const char *argument, int *to, int room, const int *list, int count)
{
    if (room < 0)
        return fail(MPI_ERR_ARG, "the room in %s is given as %d; it must not be negative", argument,
                    room);
    count = (int)min64(count, room);
    if (count > 0 && !to)
        return call_null_pointer(argument);
    if (count > 0)
        memcpy(to, list, count * sizeof *to);
    return MPI_SUCCESS;
}

static int api_topo_test(struct comm *comm, int *status)
{
    *status = topology_of(comm) ? topology_of(comm)->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int api_dims_create(int nnodes, int ndims, int dims[])
{
    TRY(check_not_negative(MPI_ERR_DIMS, "ndims", ndims));
    if (nnodes < 1)
        return fail(MPI_ERR_ARG, "nnodes is %d; it must be at least 1", nnodes);
    int rest = nnodes, open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0 || (dims[i] > 0 && rest % dims[i] != 0))
            return fail(MPI_ERR_DIMS,
                        "dims[%d] is %d; each must be 0 or positive, and the product of the "
                        "positive ones must divide nnodes, which is %d",
                        i, dims[i], nnodes);
        rest /= dims[i] ? dims[i] : 1;
        open += dims[i] == 0;
    }
    if (open == 0 && rest != 1)
        return fail(MPI_ERR_DIMS,
                    "the product of dims is %d and not nnodes, which is %d; leave one at 0",
                    nnodes / rest, nnodes);
    int *factors = memory_new(open * sizeof *factors);
    grid_factorise(rest, open, factors);
    for (int i = 0, next = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = factors[next++];
    free(factors);
    return MPI_SUCCESS;
}

static int check_grid(const struct comm *comm, int ndims, const int *dims, int *size)
{
    TRY(check_intra("comm", comm));
    TRY(check_not_negative(MPI_ERR_DIMS, "ndims", ndims));
    *size = 1;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 1)
            return fail(MPI_ERR_DIMS, "dims[%d] is %d; it must be at least 1", i, dims[i]);
        if ((int64_t)*size * dims[i] > comm->size)
            return fail(MPI_ERR_ARG,
                        "the product of dims is above the communicator's size, which is %d; run "
                        "more ranks or use MPI_Dims_create",
                        comm->size);
        *size *= dims[i];
    }
    return MPI_SUCCESS;
}

static int api_cart_create(struct comm *comm_old, int ndims, const int dims[], const int periods[],
                           int reorder, struct comm **comm_cart)
{
    (void)reorder;
    int size;
    TRY(check_grid(comm_old, ndims, dims, &size));
    return grid_create(comm_old, ndims, dims, periods, comm_cart);
}

static int api_cart_map(struct comm *comm, int ndims, const int dims[], const int periods[],
                        int *newrank)
{
    (void)periods;
    int size;
    TRY(check_grid(comm, ndims, dims, &size));
    *newrank = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int api_cart_sub(struct comm *comm, const int remain_dims[], struct comm **newcomm)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_CART, &topology));
    TRY(check_array("remain_dims", remain_dims, topology->grid.dimensions));
    return grid_slice(comm, remain_dims, newcomm);
}

static int api_cartdim_get(struct comm *comm, int *ndims)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_CART, &topology));
    *ndims = topology->grid.dimensions;
    return MPI_SUCCESS;
}

static int api_cart_coords(struct comm *comm, int rank, int maxdims, int coords[])
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_CART, &topology));
    TRY(check_below(MPI_ERR_RANK, "rank", rank, comm->size));
    if (maxdims < topology->grid.dimensions)
        return fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims,
                    topology->grid.dimensions);
    grid_coordinates(topology, rank, coords);
    return MPI_SUCCESS;
}

static int api_cart_get(struct comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    TRY(api_cart_coords(comm, comm->rank, maxdims, coords));
    const struct topology *topology = topology_of(comm);
    TRY(give_list("dims", dims, maxdims, topology->grid.extents, topology->grid.dimensions));
    return give_list("periods", periods, maxdims, topology->grid.is_periodic,
                     topology->grid.dimensions);
}

static int api_cart_rank(struct comm *comm, const int coords[], int *rank)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_CART, &topology));
    TRY(check_array("coords", coords, topology->grid.dimensions));
    int found = 0;
    for (int i = 0; i < topology->grid.dimensions; i++) {
        int coordinate = grid_wrap(topology, i, coords[i]);
        if (coordinate < 0)
            return fail(MPI_ERR_ARG,
                        "coords[%d] is %d; that dimension is not periodic, so it must be at least "
                        "0 and below %d",
                        i, coords[i], topology->grid.extents[i]);
        found = found * topology->grid.extents[i] + coordinate;
    }
    *rank = found;
    return MPI_SUCCESS;
}

static int api_cart_shift(struct comm *comm, int direction, int disp, int *rank_source,
                          int *rank_dest)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_CART, &topology));
    TRY(check_below(MPI_ERR_ARG, "direction", direction, topology->grid.dimensions));
    *rank_source = grid_shift(topology, comm->rank, direction, -(int64_t)disp);
    *rank_dest = grid_shift(topology, comm->rank, direction, disp);
    return MPI_SUCCESS;
}

static int check_graph(const struct comm *comm, int nnodes, const int *index, const int *edges)
{
    TRY(check_intra("comm", comm));
    TRY(check_below(MPI_ERR_ARG, "nnodes", nnodes, comm->size + 1));
    TRY(check_array("index", index, nnodes));
    int edge_count = 0;
    for (int i = 0; i < nnodes; edge_count = index[i++])
        if (index[i] < edge_count)
            return fail(MPI_ERR_ARG,
                        "index[%d] is %d; it counts the edges so far, so it must be at least %d", i,
                        index[i], edge_count);
    return check_ranks("edges", edges, edge_count, nnodes);
}

static int api_graph_create(struct comm *comm_old, int nnodes, const int index[], const int edges[],
                            int reorder, struct comm **comm_graph)
{
    (void)reorder;
    TRY(check_graph(comm_old, nnodes, index, edges));
    return graph_create(comm_old, nnodes, index, edges, comm_graph);
}

static int api_graph_map(struct comm *comm, int nnodes, const int index[], const int edges[],
                         int *newrank)
{
    TRY(check_graph(comm, nnodes, index, edges));
    *newrank = comm->rank < nnodes ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int api_graphdims_get(struct comm *comm, int *nnodes, int *nedges)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_GRAPH, &topology));
    *nnodes = comm->size;
    *nedges = topology->graph.ends[comm->size - 1];
    return MPI_SUCCESS;
}

static int api_graph_get(struct comm *comm, int maxindex, int maxedges, int index[], int edges[])
{
    int nodes, edge_count;
    TRY(api_graphdims_get(comm, &nodes, &edge_count));
    TRY(give_list("index", index, maxindex, topology_of(comm)->graph.ends, nodes));
    return give_list("edges", edges, maxedges, topology_of(comm)->graph.edges, edge_count);
}

static int find_edges(const struct comm *comm, int rank, struct edge_list *edges)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_GRAPH, &topology));
    TRY(check_below(MPI_ERR_RANK, "rank", rank, comm->size));
    *edges = graph_edges_of(topology, rank);
    return MPI_SUCCESS;
}

static int api_graph_neighbors_count(struct comm *comm, int rank, int *nneighbors)
{
    struct edge_list edges;
    TRY(find_edges(comm, rank, &edges));
    *nneighbors = edges.count;
    return MPI_SUCCESS;
}

static int api_graph_neighbors(struct comm *comm, int rank, int maxneighbors, int neighbors[])
{
    struct edge_list edges;
    TRY(find_edges(comm, rank, &edges));
    return give_list("neighbors", neighbors, maxneighbors, edges.ranks, edges.count);
}

static bool is_array_of_weights(const int *weights)
{
    return weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
}

/* Leaves the list's weights NULL if they are one of the special constants. */
static int check_edges(const char *ranks_name, const char *weights_name, struct edge_list *edges,
                       int size)
{
    TRY(check_ranks_or_null(ranks_name, edges->ranks, edges->count, size));
    if (edges->weights == MPI_UNWEIGHTED || edges->count == 0) {
        edges->weights = NULL;
        return MPI_SUCCESS;
    }
    if (!edges->weights || edges->weights == MPI_WEIGHTS_EMPTY)
        return fail(MPI_ERR_ARG,
                    "%s is empty, but there are %d edges; pass their weights or MPI_UNWEIGHTED",
                    weights_name, edges->count);
    for (int i = 0; i < edges->count; i++)
        if (edges->weights[i] < 0)
            return fail(MPI_ERR_ARG, "%s[%d] is %d; it must not be negative", weights_name, i,
                        edges->weights[i]);
    return MPI_SUCCESS;
}

static int api_dist_graph_create_adjacent(struct comm *comm_old, int indegree, const int sources[],
                                          const int sourceweights[], int outdegree,
                                          const int destinations[], const int destweights[],
                                          struct info *info, int reorder,
                                          struct comm **comm_dist_graph)
{
    (void)reorder;
    struct edge_list in = {indegree, sources, sourceweights},
                     out = {outdegree, destinations, destweights};
    TRY(check_intra("comm_old", comm_old));
    TRY(check_not_negative(MPI_ERR_ARG, "indegree", indegree));
    TRY(check_not_negative(MPI_ERR_ARG, "outdegree", outdegree));
    TRY(check_edges("sources", "sourceweights", &in, comm_old->size));
    TRY(check_edges("destinations", "destweights", &out, comm_old->size));
    bool is_weighted = in.weights || out.weights ||
                       (sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED);
    if (is_weighted && ((indegree && !in.weights) || (outdegree && !out.weights)))
        return fail(
            MPI_ERR_ARG,
            "only one of sourceweights and destweights is MPI_UNWEIGHTED; make it both or neither");
    TRY(graph_create_adjacent(comm_old, in, out, is_weighted, comm_dist_graph));
    hints_apply(*comm_dist_graph, info);
    return MPI_SUCCESS;
}

static int add_up_degrees(int n, const int *degrees, int *total)
{
    TRY(check_array("degrees", degrees, n));
    *total = 0;
    for (int i = 0; i < n; i++)
        if (degrees[i] < 0 || __builtin_add_overflow(*total, degrees[i], total))
            return fail(MPI_ERR_ARG,
                        "degrees[%d] is %d; none may be negative, and their sum must fit an int", i,
                        degrees[i]);
    return MPI_SUCCESS;
}

static int api_dist_graph_create(struct comm *comm_old, int n, const int sources[],
                                 const int degrees[], const int destinations[], const int weights[],
                                 struct info *info, int reorder, struct comm **comm_dist_graph)
{
    (void)reorder;
    struct edge_list targets = {0, destinations, weights};
    TRY(check_intra("comm_old", comm_old));
    TRY(check_not_negative(MPI_ERR_ARG, "n", n));
    TRY(check_ranks("sources", sources, n, comm_old->size));
    TRY(add_up_degrees(n, degrees, &targets.count));
    TRY(check_edges("destinations", "weights", &targets, comm_old->size));
    TRY(graph_create_distributed(comm_old, n, sources, degrees, targets, weights != MPI_UNWEIGHTED,
                                 comm_dist_graph));
    hints_apply(*comm_dist_graph, info);
    return MPI_SUCCESS;
}

static int api_dist_graph_neighbors_count(struct comm *comm, int *indegree, int *outdegree,
                                          int *weighted)
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_DIST_GRAPH, &topology));
    *indegree = topology->neighbours.in_count;
    *outdegree = topology->neighbours.out_count;
    *weighted = topology->weights.of_sources != NULL;
    return MPI_SUCCESS;
}

static int api_dist_graph_neighbors(struct comm *comm, int maxindegree, int sources[],
                                    int sourceweights[], int maxoutdegree, int destinations[],
                                    int destweights[])
{
    const struct topology *topology;
    TRY(topology_require(comm, MPI_DIST_GRAPH, &topology));
    const struct neighbours *own = &topology->neighbours;
    TRY(give_list("sources", sources, maxindegree, own->sources, own->in_count));
    TRY(give_list("destinations", destinations, maxoutdegree, own->destinations, own->out_count));
    if (topology->weights.of_sources && is_array_of_weights(sourceweights))
        TRY(give_list("sourceweights", sourceweights, maxindegree, topology->weights.of_sources,
                      own->in_count));
    if (topology->weights.of_destinations && is_array_of_weights(destweights))
        TRY(give_list("destweights", destweights, maxoutdegree, topology->weights.of_destinations,
                      own->out_count));
    return MPI_SUCCESS;
}

#include "entries/topologies.inc"
