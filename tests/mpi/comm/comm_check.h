/* Checks that a new communicator has the right members and carries traffic. */
#ifndef TESTS_COMM_CHECK_H
#define TESTS_COMM_CHECK_H

#include "check.h"

static inline int rank_in(MPI_Comm comm)
{
    int rank = -1;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size = -1;
    MPI_Comm_size(comm, &size);
    return size;
}

/* The ranks that a message may name are these world ranks, by collective and by message. */
static inline void check_peers(MPI_Comm comm, int count, const int *world_ranks)
{
    int is_inter, peers = size_of(comm);
    MPI_Comm_test_inter(comm, &is_inter);
    if (is_inter)
        MPI_Comm_remote_size(comm, &peers);
    CHECK_EQUAL(peers, count);
    int *seen = test_allocate(count * sizeof *seen);
    MPI_Request *sends = test_allocate(count * sizeof *sends);
    MPI_Allgather(&world_rank, 1, MPI_INT, seen, 1, MPI_INT, comm);
    for (int peer = 0; peer < count; peer++)
        MPI_Isend(&world_rank, 1, MPI_INT, peer, 7, comm, &sends[peer]);
    for (int peer = 0; peer < count; peer++) {
        int sender = -1;
        MPI_Recv(&sender, 1, MPI_INT, peer, 7, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(sender, world_ranks[peer]);
        CHECK_EQUAL(seen[peer], world_ranks[peer]);
    }
    MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    free(sends);
    free(seen);
}

enum { MOST_RANKS = 128 };

/* The peers are the world ranks first, first + step, ... that exist. Frees the communicator. */
static inline void check_peers_and_free(MPI_Comm *comm, int first, int step)
{
    int ranks[MOST_RANKS], count = 0;
    for (int rank = first; rank >= 0 && rank < world_size; rank += step)
        ranks[count++] = rank;
    check_peers(*comm, count, ranks);
    MPI_Comm_free(comm);
    CHECK(*comm == MPI_COMM_NULL);
}

static inline MPI_Group every_other_rank(int first)
{
    MPI_Group world, group = MPI_GROUP_EMPTY;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    if (first < world_size)
        MPI_Group_range_incl(world, 1, (int[][3]){{first, world_size - 1, 2}}, &group);
    MPI_Group_free(&world);
    return group;
}

#endif
