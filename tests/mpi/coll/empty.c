/* An empty collective that only some ranks call leaves the later ones as they were. */
/* ranks: 2 5 */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 */
#include "check.h"

static int none[8], other[8];

static void call_unrooted(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Allgather(none, 0, MPI_INT, other, 0, MPI_INT, comm);
    MPI_Alltoall(none, 0, MPI_INT, other, 0, MPI_INT, comm);
    MPI_Allreduce(none, other, 0, MPI_INT, MPI_SUM, comm);
    MPI_Reduce_scatter(none, other, none, MPI_INT, MPI_SUM, comm);
    MPI_Reduce_scatter_block(none, other, 0, MPI_INT, MPI_SUM, comm);
    MPI_Iallreduce(none, other, 0, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Alltoall_init(none, 0, MPI_INT, other, 0, MPI_INT, comm, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void call_others(MPI_Comm comm)
{
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&nothing);
    MPI_Bcast(none, 0, MPI_INT, 0, comm);
    MPI_Bcast(none, 3, nothing, 0, comm);
    MPI_Gather(none, 0, MPI_INT, other, 0, MPI_INT, 0, comm);
    MPI_Scatter(none, 0, MPI_INT, other, 0, MPI_INT, 0, comm);
    MPI_Allgatherv(none, 0, MPI_INT, other, none, none, MPI_INT, comm);
    MPI_Reduce(none, other, 0, MPI_INT, MPI_SUM, 0, comm);
    MPI_Scan(none, other, 0, MPI_INT, MPI_SUM, comm);
    MPI_Exscan(none, other, 0, MPI_INT, MPI_SUM, comm);
    MPI_Type_free(&nothing);
}

/* Every rank gives the same value, and gets the sum of `givers` of them. */
static void check_each_form(MPI_Comm comm, int givers, int value)
{
    int sums[3] = {0};
    MPI_Request requests[2];
    MPI_Allreduce(&value, &sums[0], 1, MPI_INT, MPI_SUM, comm);
    MPI_Iallreduce(&value, &sums[1], 1, MPI_INT, MPI_SUM, comm, &requests[0]);
    MPI_Allreduce_init(&value, &sums[2], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[1]);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(sums[i], givers * value);
}

/* Ranks 0 and 1 are each other's only neighbours, and the others never call. */
static void leave_isolated_ranks_out(void)
{
    MPI_Comm graph;
    int degree = world_rank < 2, partner = 1 - world_rank % 2, got = -1;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, degree, &partner, MPI_UNWEIGHTED, degree,
                                   &partner, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    for (int round = 0; degree && round < 40; round++) {
        MPI_Neighbor_alltoall(&(int){round + world_rank}, 1, MPI_INT, &got, 1, MPI_INT, graph);
        CHECK_EQUAL(got, round + partner);
    }
    MPI_Comm_free(&graph);
}

int main(void)
{
    test_start();
    MPI_Comm half, inter;
    int remote_size, is_odd = world_rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, is_odd, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !is_odd, 0, &inter);
    MPI_Comm_remote_size(inter, &remote_size);
    for (int round = 1; round < 20; round++) {
        if (world_rank == round % world_size) {
            call_unrooted(MPI_COMM_WORLD);
            call_others(MPI_COMM_WORLD);
            call_unrooted(inter);
        }
        check_each_form(MPI_COMM_WORLD, world_size, round);
        check_each_form(inter, remote_size, round);

        /* These are not empty for everyone, or not known to be. */
        int got[8] = {0}, root = is_odd ? 0 : world_rank ? MPI_PROC_NULL : MPI_ROOT;
        MPI_Allgather(&round, is_odd, MPI_INT, got, !is_odd, MPI_INT, inter);
        CHECK_EQUAL(got[0], is_odd ? 0 : round);
        MPI_Bcast(none, 0, MPI_INT, root, inter);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    leave_isolated_ranks_out();
    return test_finish();
}
