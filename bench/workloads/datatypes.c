/* Data that is scattered in memory, and described by derived datatypes. */
#include "workload.h"

#include <stdlib.h>

static MPI_Datatype send_type, receive_type;
static int block_edge;

/* Commits `type` with another extent, and frees the original. */
static MPI_Datatype with_extent(MPI_Datatype type, size_t extent)
{
    MPI_Datatype resized;
    MPI_Type_create_resized(type, 0, (MPI_Aint)extent, &resized);
    MPI_Type_commit(&resized);
    MPI_Type_free(&type);
    return resized;
}

/* Each rank holds a band of a square matrix, and sends each other one a square block of it. */
static int prepare_transpose(void)
{
    int edge = block_edge = square_edge();
    MPI_Datatype block, column;
    make_buffers(ranks);
    MPI_Type_vector(edge, edge, edge * ranks, MPI_UINT64_T, &block);
    MPI_Type_vector(edge, 1, edge * ranks, MPI_UINT64_T, &column);
    send_type = with_extent(block, edge * sizeof(uint64_t));
    receive_type = with_extent(column, sizeof(uint64_t));
    return 1;
}

static void transpose(long round)
{
    size_t edge = block_edge, width = edge * ranks, first_row = edge * rank;
    uint64_t *band = (uint64_t *)out, *turned = (uint64_t *)in, difference = 0;
    uint64_t stamp = stamp_of(round, 0);
    for (size_t i = 0; i < edge * width; i++)
        band[i] = stamp + first_row * width + i;
    MPI_Alltoall(band, 1, send_type, turned, (int)edge, receive_type, MPI_COMM_WORLD);
    for (size_t row = 0; row < edge; row++)
        for (size_t column = 0; column < width; column++)
            difference |= turned[row * width + column] ^ (stamp + column * width + first_row + row);
    require(difference == 0, "the transpose is wrong");
}

static void free_transpose(void)
{
    MPI_Type_free(&send_type);
    MPI_Type_free(&receive_type);
}

struct particle {
    double position[3];
    double force[3]; /* stays behind */
    int number;
};

static int prepare_particles(void)
{
    MPI_Datatype fields;
    make_buffers(1);
    MPI_Type_create_struct(
        2, (int[]){3, 1},
        (MPI_Aint[]){offsetof(struct particle, position), offsetof(struct particle, number)},
        (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &fields);
    send_type = with_extent(fields, sizeof(struct particle));
    return 1;
}

static int particles_leaving(long round, int sender)
{
    return varied(bytes / (int)sizeof(struct particle), round + sender);
}

/* Particles move on to the next rank, which probes for their number. */
static void particles(long round)
{
    struct particle *leaving = (struct particle *)out, *arrived = (struct particle *)in;
    int count = particles_leaving(round, rank);
    for (int i = 0; i < count; i++) {
        data_write((char *)leaving[i].position, sizeof leaving->position,
                   stamp_of(round, rank) + i);
        leaving[i].number = i + (int)(round % 1000);
    }
    MPI_Request request;
    MPI_Status status;
    MPI_Isend(leaving, count, send_type, right, 0, MPI_COMM_WORLD, &request);
    MPI_Probe(left, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, send_type, &count);
    require(count == particles_leaving(round, left), "particles were lost");
    MPI_Recv(arrived, count, send_type, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    bool are_right = true;
    for (int i = 0; i < count; i++)
        are_right &= data_is((char *)arrived[i].position, sizeof arrived->position,
                             stamp_of(round, left) + i) &
                     (arrived[i].number == i + round % 1000);
    require(are_right, "a wrong particle arrived");
}

static void free_particles(void)
{
    MPI_Type_free(&send_type);
}

enum { SPREAD = 4 }; /* one word in this many is picked */
static int *picks;

static int prepare_picks(void)
{
    make_buffers(SPREAD);
    picks = allocate(bytes / sizeof(uint64_t) * sizeof *picks);
    return 1;
}

/* The list of what to send changes with every step, so its datatype is used once. */
static void indexed_once(long round)
{
    int count = bytes / (int)sizeof(uint64_t);
    uint64_t stamp = stamp_of(round, rank);
    for (int i = 0; i < count; i++) {
        picks[i] = SPREAD * i + (int)((stamp_of(round + i, 0) >> 32) % SPREAD);
        ((uint64_t *)out)[picks[i]] = stamp + i;
    }
    MPI_Datatype picked;
    MPI_Type_create_indexed_block(count, 1, picks, MPI_UINT64_T, &picked);
    MPI_Type_commit(&picked);
    MPI_Sendrecv(out, 1, picked, right, 0, in, count, MPI_UINT64_T, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&picked);
    require(data_is(in, count * sizeof(uint64_t), stamp_of(round, left)), "a wrong pick arrived");
}

static void free_picks(void)
{
    free(picks);
}

const struct workload datatype_workloads[] = {
    {"transpose", prepare_transpose, .step = transpose, .finish = free_transpose},
    {"particles", prepare_particles, .step = particles, .finish = free_particles},
    {"indexed_once", prepare_picks, .step = indexed_once, .finish = free_picks},
    {0},
};
