#include "comm/topology.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/create.h"

#include <stdlib.h>
#include <string.h>

static void topology_release(struct comm_extension *extension)
{
    struct topology *topology = CONTAINER_OF(extension, struct topology, extension);
    if (atomic_fetch_sub_explicit(&topology->references, 1, memory_order_acq_rel) == 1)
        free(topology);
}

struct topology *topology_create(int kind, size_t count)
{
    struct topology *topology = memory_zeroed(1, sizeof *topology + count * sizeof(int));
    topology->extension.destroy = topology_release;
    topology->kind = kind;
    topology->unused = topology->numbers;
    return topology;
}

int *topology_add_list(struct topology *topology, const int *values, size_t count)
{
    int *list = topology->unused;
    topology->unused += count;
    if (values && count)
        memcpy(list, values, count * sizeof *list);
    return list;
}

void topology_attach(struct comm *comm, struct topology *topology)
{
    atomic_fetch_add_explicit(&topology->references, 1, memory_order_relaxed);
    comm->extensions[COMM_TOPOLOGY] = &topology->extension;
}

void topology_share(struct comm *duplicate, const struct comm *original)
{
    struct comm_extension *extension = original->extensions[COMM_TOPOLOGY];
    if (extension)
        topology_attach(duplicate, CONTAINER_OF(extension, struct topology, extension));
}

int topology_neighbours(const struct comm *comm, struct neighbours *neighbours)
{
    const struct topology *topology = topology_of(comm);
    if (!topology)
        return fail(MPI_ERR_TOPOLOGY, "comm has no topology; pass one from MPI_Cart_create, "
                                      "MPI_Graph_create or MPI_Dist_graph_create");
    *neighbours = topology->neighbours;
    return MPI_SUCCESS;
}

int topology_require(const struct comm *comm, int kind, const struct topology **topology)
{
    *topology = topology_of(comm);
    if (*topology && (*topology)->kind == kind)
        return MPI_SUCCESS;
    const char *maker = kind == MPI_CART ? "Cart" : kind == MPI_GRAPH ? "Graph" : "Dist_graph";
    return fail(MPI_ERR_TOPOLOGY, "comm has %s; pass one from MPI_%s_create",
                *topology ? "another kind of topology" : "no topology", maker);
}

int topology_make_comm(struct comm *comm, int size, struct comm **made)
{
    if (size < comm->size)
        return comm_split(comm, comm->rank < size ? 0 : MPI_UNDEFINED, 0, made);
    return comm_subset(comm, comm->group, made);
}
