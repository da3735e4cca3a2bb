#include "comm/grid.h"

#include "comm/create.h"

/* How far apart the ranks of two neighbours along this dimension are. */
static int stride_of(const struct topology *topology, int dimension)
{
    int stride = 1;
    for (int later = dimension + 1; later < topology->grid.dimensions; later++)
        stride *= topology->grid.extents[later];
    return stride;
}

void grid_coordinates(const struct topology *topology, int rank, int *coordinates)
{
    for (int dimension = topology->grid.dimensions - 1; dimension >= 0; dimension--) {
        coordinates[dimension] = rank % topology->grid.extents[dimension];
        rank /= topology->grid.extents[dimension];
    }
}

int grid_wrap(const struct topology *topology, int dimension, int64_t coordinate)
{
    int extent = topology->grid.extents[dimension];
    if (topology->grid.is_periodic[dimension])
        return (int)((coordinate % extent + extent) % extent);
    return coordinate >= 0 && coordinate < extent ? (int)coordinate : -1;
}

int grid_shift(const struct topology *topology, int rank, int dimension, int64_t steps)
{
    int stride = stride_of(topology, dimension);
    int from = rank / stride % topology->grid.extents[dimension];
    int to = grid_wrap(topology, dimension, from + steps);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * stride;
}

/* Gives `comm` the dimensions that `is_kept` marks, or all with NULL. */
static void attach_grid(struct comm *comm, int dimensions, const int *extents,
                        const int *is_periodic, const int *is_kept)
{
    struct topology *topology = topology_create(MPI_CART, 4 * (size_t)dimensions);
    int *kept_extents = topology_add_list(topology, NULL, dimensions);
    int *kept_periods = topology_add_list(topology, NULL, dimensions);
    int kept = 0;
    for (int dimension = 0; dimension < dimensions; dimension++) {
        if (is_kept && !is_kept[dimension])
            continue;
        kept_extents[kept] = extents[dimension];
        kept_periods[kept++] = is_periodic[dimension] != 0;
    }
    topology->grid.dimensions = kept;
    topology->grid.extents = kept_extents;
    topology->grid.is_periodic = kept_periods;

    int *ranks = topology_add_list(topology, NULL, 2 * (size_t)kept);
    for (int slot = 0; slot < 2 * kept; slot++)
        ranks[slot] = grid_shift(topology, comm->rank, slot / 2, slot % 2 ? 1 : -1);
    topology->neighbours =
        (struct neighbours){2 * kept, 2 * kept, ranks, ranks, .is_cartesian = true};
    topology_attach(comm, topology);
}

int grid_create(struct comm *comm, int dimensions, const int *extents, const int *is_periodic,
                struct comm **grid_comm)
{
    int size = 1;
    for (int dimension = 0; dimension < dimensions; dimension++)
        size *= extents[dimension];
    TRY(topology_make_comm(comm, size, grid_comm));
    if (*grid_comm)
        attach_grid(*grid_comm, dimensions, extents, is_periodic, NULL);
    return MPI_SUCCESS;
}

int grid_slice(struct comm *comm, const int *is_kept, struct comm **slice)
{
    const struct topology *whole = topology_of(comm);
    /* A slice is known by its lowest rank: the caller's, with the kept coordinates at 0. */
    int corner = comm->rank;
    for (int dimension = whole->grid.dimensions - 1, stride = 1; dimension >= 0; dimension--) {
        int extent = whole->grid.extents[dimension];
        if (is_kept[dimension])
            corner -= comm->rank / stride % extent * stride;
        stride *= extent;
    }
    TRY(comm_split(comm, corner, 0, slice));
    attach_grid(*slice, whole->grid.dimensions, whole->grid.extents, whole->grid.is_periodic,
                is_kept);
    return MPI_SUCCESS;
}
