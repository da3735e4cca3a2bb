/* Halos on a periodic grid of three dimensions, a task farm, and a few others. */
#include "workload.h"

#include <stdlib.h>

enum { DIMENSIONS = 3 };

/* Opposite directions are at opposite ends. */
static int neighbours[NEIGHBOURS], neighbour_count;
static MPI_Comm stencil;

static void find_neighbours(int most_steps)
{
    int sides[DIMENSIONS] = {0};
    MPI_Dims_create(ranks, DIMENSIONS, sides);
    for (int direction = 0; direction <= NEIGHBOURS; direction++) {
        int other = 0, steps = 0;
        for (int axis = 0, stride = ranks, digit = 9; axis < DIMENSIONS; axis++, digit /= 3) {
            int step = direction / digit % 3 - 1;
            stride /= sides[axis];
            other += (rank / stride + sides[axis] + step) % sides[axis] * stride;
            steps += abs(step);
        }
        if (steps > 0 && steps <= most_steps)
            neighbours[neighbour_count++] = other;
    }
}

static void find_faces(void)
{
    find_neighbours(1);
}

static void find_all_around(void)
{
    find_neighbours(DIMENSIONS);
}

static int opposite(int side)
{
    return neighbour_count - 1 - side;
}

static void halo(void)
{
    MPI_Request requests[2 * NEIGHBOURS];
    for (int side = 0; side < neighbour_count; side++)
        MPI_Irecv(block_at(in, side), bytes, MPI_BYTE, neighbours[opposite(side)], side, WORLD,
                  &requests[side]);
    for (int side = 0; side < neighbour_count; side++)
        MPI_Isend(block_at(out, side), bytes, MPI_BYTE, neighbours[side], side, WORLD,
                  &requests[neighbour_count + side]);
    MPI_Waitall(2 * neighbour_count, requests, MPI_STATUSES_IGNORE);
}

static void check_halo(void)
{
    for (int side = 0; side < neighbour_count; side++)
        expect_block(side, neighbours[opposite(side)], side);
}

static void make_stencil(void)
{
    int sources[NEIGHBOURS];
    for (int side = 0; side < neighbour_count; side++)
        sources[side] = neighbours[opposite(side)];
    MPI_Dist_graph_create_adjacent(WORLD, neighbour_count, sources, MPI_UNWEIGHTED, neighbour_count,
                                   neighbours, MPI_UNWEIGHTED, MPI_INFO_NULL, false, &stencil);
    open_collectives(stencil);
}

static void connect_faces(void)
{
    find_faces();
    make_stencil();
}

static void connect_all_around(void)
{
    find_all_around();
    make_stencil();
}

static void neighbor_alltoall(void)
{
    CALL_IN_FORM(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, bytes, MPI_BYTE, in, bytes,
                 MPI_BYTE, stencil);
}

/* Every worker hands in a result and gets a task. */
static void farm(void)
{
    static int tag;
    tag++;
    if (rank) {
        MPI_Send(out, bytes, MPI_BYTE, 0, tag, WORLD);
        MPI_Recv(in, bytes, MPI_BYTE, 0, tag, WORLD, MPI_STATUS_IGNORE);
    }
    for (int served = 1; rank == 0 && served < ranks; served++) {
        MPI_Status status;
        MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &status);
        MPI_Send(out, bytes, MPI_BYTE, status.MPI_SOURCE, tag, WORLD);
    }
}

static void check_farm(void)
{
    if (rank)
        expect_block(0, 0, 0);
}

/* There and back, between the first rank and the last. */
static void round_trip(void)
{
    int other = ranks - 1 - rank;
    if (rank == 0)
        MPI_Send(out, bytes, MPI_BYTE, other, 0, WORLD);
    if (rank == 0 || other == 0)
        MPI_Recv(in, bytes, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    if (other == 0)
        MPI_Send(out, bytes, MPI_BYTE, other, 0, WORLD);
}

static void check_round_trip(void)
{
    if (rank == 0 || rank == ranks - 1)
        expect_block(0, ranks - 1 - rank, 0);
}

static void all_pairs(void)
{
    MPI_Request requests[2 * MOST_RANKS];
    for (int other = 0; other < ranks; other++)
        MPI_Irecv(block_at(in, other), bytes, MPI_BYTE, other, 0, WORLD, &requests[other]);
    for (int step = 0; step < ranks; step++) {
        int other = (rank + step) % ranks;
        MPI_Isend(block_at(out, other), bytes, MPI_BYTE, other, 0, WORLD, &requests[ranks + step]);
    }
    MPI_Waitall(2 * ranks, requests, MPI_STATUSES_IGNORE);
}

static void check_all_pairs(void)
{
    for (int sender = 0; sender < ranks; sender++)
        expect_block(sender, sender, rank);
}

static void alloc_mem(void)
{
    void *block;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block);
    MPI_Free_mem(block);
}

#define AROUND .sends = PER_NEIGHBOUR, .receives = PER_NEIGHBOUR, .is_repeated = true

const struct workload message_workloads[] = {
    {"round_trip", round_trip, check_round_trip, .is_repeated = true},
    {"halo6", halo, check_halo, find_faces, .sends = PER_FACE, .receives = PER_FACE,
     .is_repeated = true},
    {"halo26", halo, check_halo, find_all_around, AROUND},
    {"neighbor6", neighbor_alltoall, check_halo, connect_faces, .sends = PER_FACE,
     .receives = PER_FACE, .is_repeated = true, .least_warm_up = 40},
    {"neighbor26", neighbor_alltoall, check_halo, connect_all_around, AROUND, .least_warm_up = 40},
    {"farm", farm, check_farm, .is_repeated = true},
    {"first_contact", all_pairs, check_all_pairs, .sends = PER_RANK, .receives = PER_RANK,
     .is_cold = true},
    {"alloc_mem", .call = alloc_mem},
    {0},
};
