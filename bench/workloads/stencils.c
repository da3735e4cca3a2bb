/* What solvers and molecular dynamics do in each step, on a periodic grid of ranks. */
#include "workload.h"

enum { AXES = 3, MOST_NEIGHBOURS = 26 };

/* In each direction, data goes to `ahead` and comes from `behind`. */
static int directions, ahead[MOST_NEIGHBOURS], behind[MOST_NEIGHBOURS];
static MPI_Comm graph;

static int rank_at(const int offset[AXES], int sign)
{
    int sizes[AXES] = {0}, found = 0;
    MPI_Dims_create(ranks, AXES, sizes);
    for (int axis = 0, stride = 1; axis < AXES; stride *= sizes[axis++])
        found += (rank / stride + sizes[axis] + sign * offset[axis]) % sizes[axis] * stride;
    return found;
}

static void add_direction(const int offset[AXES])
{
    ahead[directions] = rank_at(offset, 1);
    behind[directions++] = rank_at(offset, -1);
}

/* Up to 6 neighbours. An axis that is one rank long has none. */
static int prepare_faces(void)
{
    directions = 0;
    for (int face = 0; face < 2 * AXES; face++) {
        int offset[AXES] = {0};
        offset[face / 2] = face % 2 ? 1 : -1;
        if (rank_at(offset, 1) != rank)
            add_direction(offset);
    }
    make_buffers(directions);
    return 1;
}

/* Faces, edges and corners. On a small grid, some lead back to the rank itself. */
static int prepare_box(void)
{
    directions = 0;
    for (int cell = 0; cell <= MOST_NEIGHBOURS; cell++)
        if (cell != MOST_NEIGHBOURS / 2)
            add_direction((int[AXES]){cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1});
    make_buffers(directions);
    return 1;
}

static void write_side(long round, int side)
{
    write_message(message_at(out, side), round, rank * MOST_NEIGHBOURS + side);
}

static void check_side(long round, int side)
{
    check_message(message_at(in, side), round, behind[side] * MOST_NEIGHBOURS + side);
}

static void receive_side(int side, MPI_Request *request)
{
    MPI_Irecv(message_at(in, side), bytes, MPI_BYTE, behind[side], side, MPI_COMM_WORLD, request);
}

static void swap_sides(long round)
{
    MPI_Request requests[2 * MOST_NEIGHBOURS];
    for (int side = 0; side < directions; side++)
        receive_side(side, &requests[side]);
    for (int side = 0; side < directions; side++) {
        write_side(round, side);
        MPI_Isend(message_at(out, side), bytes, MPI_BYTE, ahead[side], side, MPI_COMM_WORLD,
                  &requests[directions + side]);
    }
    MPI_Waitall(2 * directions, requests, MPI_STATUSES_IGNORE);
    for (int side = 0; side < directions; side++)
        check_side(round, side);
}

static void dot_product(long round)
{
    double sum = (double)(round % 1000 + rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    require((long)sum == round % 1000 * ranks + (long)ranks * (ranks - 1) / 2, "a sum is wrong");
}

/* An iteration of conjugate gradients, as in OpenFOAM. */
static void cg_step(long round)
{
    swap_sides(round);
    dot_product(round);
    dot_product(round + 1);
}

/* Ghost atoms, as in LAMMPS: one face after another, so that corners need no message. */
static void shifts(long round)
{
    for (int side = 0; side < directions; side++) {
        MPI_Request request;
        receive_side(side, &request);
        write_side(round, side);
        MPI_Send(message_at(out, side), bytes, MPI_BYTE, ahead[side], side, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_side(round, side);
    }
    dot_product(round);
}

static int prepare_graph(void)
{
    prepare_box();
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, directions, behind, MPI_UNWEIGHTED, directions,
                                   ahead, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    return 1;
}

/* All blocks for one neighbour are alike, since MPIs pair up repeated edges in different orders. */
static void neighbor_box(long round)
{
    for (int side = 0; side < directions; side++)
        write_message(message_at(out, side), round, rank * ranks + ahead[side]);
    MPI_Neighbor_alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, graph);
    for (int side = 0; side < directions; side++)
        check_message(message_at(in, side), round, behind[side] * ranks + rank);
}

static void free_graph(void)
{
    MPI_Comm_free(&graph);
}

const struct workload stencil_workloads[] = {
    {"halo_faces", prepare_faces, .step = swap_sides},
    {"halo_box", prepare_box, .step = swap_sides},
    {"neighbor_box", prepare_graph, .step = neighbor_box, .finish = free_graph},
    {"cg_step", prepare_faces, .step = cg_step},
    {"shifts", prepare_faces, .step = shifts},
    {0},
};
