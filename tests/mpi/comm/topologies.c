/* Cartesian, graph and distributed-graph topologies. */
/* ranks: 7 */
#include "comm/comm_check.h"

#include <limits.h>

#define CHECK_LIST(seen, ...)                                                                      \
    CHECK(!memcmp(seen, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})))

static int kind_of(MPI_Comm comm)
{
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

static int least_spread_of_three(int product)
{
    int least = product;
    for (int a = 1; a <= product; a++)
        for (int b = 1; b <= a && product % a == 0; b++)
            if (product / a % b == 0 && product / a / b <= b && a - product / a / b < least)
                least = a - product / a / b;
    return least;
}

static void dimensions(void)
{
    for (int product = 1 + world_rank; product < 1500; product += world_size) {
        int dims[3] = {0};
        MPI_Dims_create(product, 3, dims);
        CHECK(dims[0] >= dims[1] && dims[1] >= dims[2] && dims[0] * dims[1] * dims[2] == product);
        CHECK_EQUAL(dims[0] - dims[2], least_spread_of_three(product));
    }
    int fixed[] = {0, 5, 0}, prime[2] = {0}, many[40] = {0};
    MPI_Dims_create(360, 3, fixed);
    CHECK_LIST(fixed, 9, 5, 8);
    int tie[3] = {0};
    MPI_Dims_create(5040, 3, tie);
    CHECK_LIST(tie, 21, 16, 15);
    MPI_Dims_create(INT_MAX, 2, prime);
    CHECK_LIST(prime, INT_MAX, 1);
    MPI_Dims_create(2095133040, 40, many); /* the int with the most divisors */
    CHECK_LIST(many, 19, 17, 13, 11, 7, 5, 3, 3, 3, 3, 2, 2, 2, 2, 1);
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(0, 1, (int[]){0}), MPI_ERR_ARG);
}

/* Two rows that end, of three columns that wrap around. */
static void on_the_grid(MPI_Comm grid)
{
    int row = world_rank / 3, column = world_rank % 3;
    int ndims, dims[2], periods[2], coords[2], rank, source, destination;
    CHECK_EQUAL(kind_of(grid), MPI_CART);
    MPI_Cartdim_get(grid, &ndims);
    MPI_Cart_get(grid, 2, dims, periods, coords);
    CHECK_EQUAL(ndims, 2);
    CHECK_LIST(dims, 2, 3);
    CHECK_LIST(periods, 0, 1);
    CHECK_LIST(coords, row, column);
    MPI_Cart_coords(grid, 5, 2, coords);
    CHECK_LIST(coords, 1, 2);
    MPI_Cart_rank(grid, (int[]){1, -5}, &rank);
    CHECK_EQUAL(rank, 4);
    CHECK_ERROR(MPI_Cart_rank(grid, (int[]){2, 0}, &rank), MPI_ERR_ARG);
    MPI_Cart_shift(grid, 0, 1, &source, &destination);
    CHECK_EQUAL(source, row ? column : MPI_PROC_NULL);
    CHECK_EQUAL(destination, row ? MPI_PROC_NULL : 3 + column);
    MPI_Cart_shift(grid, 1, INT_MIN, &source, &destination); /* which is 1 modulo 3 */
    CHECK_EQUAL(source, 3 * row + (column + 2) % 3);
    CHECK_EQUAL(destination, 3 * row + (column + 1) % 3);
    CHECK_ERROR(MPI_Cart_shift(grid, 2, 1, &source, &destination), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graphdims_get(grid, &rank, &rank), MPI_ERR_TOPOLOGY);

    MPI_Comm slice;
    MPI_Cart_sub(grid, (int[]){1, 0}, &slice);
    check_peers(slice, 2, (int[]){column, 3 + column});
    MPI_Comm_free(&slice);
    MPI_Cart_sub(grid, (int[]){0, 1}, &slice);
    MPI_Cart_get(slice, 1, dims, periods, coords);
    CHECK(dims[0] == 3 && periods[0] == 1 && coords[0] == column);
    MPI_Comm_free(&slice);
    MPI_Cart_sub(grid, (int[]){0, 0}, &slice);
    MPI_Cartdim_get(slice, &ndims);
    CHECK(ndims == 0 && size_of(slice) == 1);
    MPI_Comm_free(&slice);
}

static void grids(void)
{
    const int dims[] = {2, 3}, periods[] = {0, 5};
    MPI_Comm grid, duplicate;
    int rank;
    CHECK_EQUAL(kind_of(MPI_COMM_WORLD), MPI_UNDEFINED);
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){65536, 65536}, periods, 0, &grid),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){0, 1}, periods, 0, &grid), MPI_ERR_DIMS);
    MPI_Cart_map(MPI_COMM_WORLD, 2, dims, periods, &rank);
    CHECK_EQUAL(rank, world_rank < 6 ? world_rank : MPI_UNDEFINED);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
    CHECK_EQUAL(grid == MPI_COMM_NULL, world_rank == 6);
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Comm_dup(grid, &duplicate);
    MPI_Comm_free(&grid);
    on_the_grid(duplicate);
    MPI_Comm_free(&duplicate);
}

static void graphs(void)
{
    const int index[] = {2, 3, 3}, edges[] = {2, 1, 0};
    int rank, nodes, count, seen_index[3], seen[3] = {-1, -1, -1};
    MPI_Comm graph;
    CHECK_ERROR(MPI_Graph_create(MPI_COMM_WORLD, 2, index, edges, 0, &graph), MPI_ERR_RANK);
    MPI_Graph_map(MPI_COMM_WORLD, 3, index, edges, &rank);
    CHECK_EQUAL(rank, world_rank < 3 ? world_rank : MPI_UNDEFINED);
    MPI_Graph_create(MPI_COMM_WORLD, 3, index, edges, 0, &graph);
    CHECK_EQUAL(graph == MPI_COMM_NULL, world_rank >= 3);
    if (graph == MPI_COMM_NULL)
        return;
    CHECK_EQUAL(kind_of(graph), MPI_GRAPH);
    MPI_Graph_neighbors_count(graph, 0, &count);
    MPI_Graph_neighbors(graph, 0, 1, seen);
    CHECK_EQUAL(count, 2);
    CHECK_LIST(seen, 2, -1);
    MPI_Graphdims_get(graph, &nodes, &count);
    MPI_Graph_get(graph, 3, 3, seen_index, seen);
    CHECK(nodes == 3 && count == 3);
    CHECK_LIST(seen_index, 2, 3, 3);
    CHECK_LIST(seen, 2, 1, 0);
    MPI_Comm_free(&graph);
}

/* Each rank has an edge to the next, whose weight is ten times its own rank. */
static void check_ring_and_free(MPI_Comm *ring, bool is_weighted)
{
    int previous = (world_rank + world_size - 1) % world_size;
    int in, out, weighted, source, destination, source_weight = -1, destination_weight = -1;
    CHECK_EQUAL(kind_of(*ring), MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(*ring, &in, &out, &weighted);
    CHECK(in == 1 && out == 1 && weighted == is_weighted);
    MPI_Dist_graph_neighbors(*ring, 1, &source, &source_weight, 1, &destination,
                             &destination_weight);
    CHECK(source == previous && destination == (world_rank + 1) % world_size);
    CHECK_EQUAL(source_weight, is_weighted ? 10 * previous : -1);
    CHECK_EQUAL(destination_weight, is_weighted ? 10 * world_rank : -1);
    check_peers_and_free(ring, 0, 1);
}

static void distributed_graphs(void)
{
    int previous = (world_rank + world_size - 1) % world_size, next = (world_rank + 1) % world_size;
    MPI_Comm ring;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &previous, (int[]){10 * previous}, 1, &next,
                                   (int[]){10 * world_rank}, MPI_INFO_NULL, 0, &ring);
    check_ring_and_free(&ring, true);

    int sources[MOST_RANKS], degrees[MOST_RANKS], destinations[MOST_RANKS], weights[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        sources[rank] = rank;
        degrees[rank] = 1;
        destinations[rank] = (rank + 1) % world_size;
        weights[rank] = 10 * rank;
    }
    bool knows_all = world_rank == 3;
    MPI_Dist_graph_create(MPI_COMM_WORLD, knows_all ? world_size : 0, sources, degrees,
                          destinations, knows_all ? weights : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0,
                          &ring);
    check_ring_and_free(&ring, true);
    const int *unweighted = MPI_UNWEIGHTED;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &previous, degrees, &world_rank, unweighted,
                          MPI_INFO_NULL, 0, &ring);
    check_ring_and_free(&ring, false);

    int in, out, weighted;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &next, degrees, (int[]){MPI_PROC_NULL}, weights,
                          MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(in == 0 && out == 1);
    MPI_Comm_free(&ring);
    CHECK_ERROR(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &next, degrees, &world_size, weights,
                                      MPI_INFO_NULL, 0, &ring),
                MPI_ERR_RANK);
}

/* Edges from every rank to every other, on a communicator that has its slots by now. */
static void many_edges(int each)
{
    int degree = each * world_size, in, out, is_weighted;
    int *lists = test_allocate(4 * sizeof(int) * degree), *weights = lists + degree;
    for (int i = 0; i < degree; i++) {
        lists[i] = i % world_size;
        weights[i] = world_rank * degree + i;
    }
    MPI_Comm graph;
    OK(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &world_rank, &degree, lists, weights, MPI_INFO_NULL,
                             0, &graph));
    OK(MPI_Dist_graph_neighbors_count(graph, &in, &out, &is_weighted));
    CHECK(in == degree && out == degree);
    OK(MPI_Dist_graph_neighbors(graph, in, lists, weights, out, weights + degree,
                                weights + 2L * degree));
    for (int i = 0; i < degree; i++)
        CHECK(weights[i] / degree == lists[i] && weights[i] % degree % world_size == world_rank);
    OK(MPI_Comm_free(&graph));
    free(lists);
}

int main(void)
{
    test_start();
    test_return_errors();
    dimensions();
    grids();
    graphs();
    distributed_graphs();
    for (int each = 1; each <= 30000; each *= 3)
        many_edges(each);
    return test_finish();
}
