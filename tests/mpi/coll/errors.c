/* Bad arguments and disagreeing sizes give error classes, and leave the communicator usable. */
/* ranks: 3 */
/* settings: HEARTH_COLL_ALGORITHM=flat */
/* settings: HEARTH_COLL_ALGORITHM=tree */
/* settings: HEARTH_COLL_ALGORITHM=sliced */
/* settings: HEARTH_COLL_ALGORITHM=layered */
/* settings: HEARTH_COLL_ALGORITHM=doubling */
#include "forms.h"

#define WORLD MPI_COMM_WORLD

static int in[64], out[64];

static void bad_arguments(void)
{
    const int ones[] = {1, 1, 1}, negative[] = {1, -1, 1}, starts[] = {0, 1, 2};
    const MPI_Datatype types[] = {MPI_INT, MPI_DATATYPE_NULL, MPI_INT};
    MPI_Datatype uncommitted, vast;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    MPI_Type_create_resized(MPI_INT, 0, INT64_MAX / 2, &vast);
    MPI_Type_commit(&vast);

    CHECK_ERROR(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Bcast(in, 1, MPI_INT, 3, WORLD), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Ireduce(out, in, 1, MPI_INT, MPI_SUM, -1, WORLD, &request), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(in, -1, MPI_INT, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Reduce(out, in, -1, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Reduce_scatter(out, in, negative, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Alltoallv(out, negative, starts, MPI_INT, in, ones, starts, MPI_INT, WORLD),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Allgather(out, 1, MPI_INT, in, 1, vast, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Allreduce_c(out, in, INT64_MAX, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Allgatherv(out, 1, MPI_INT, in, NULL, starts, MPI_INT, WORLD), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Bcast_init(in, 1, uncommitted, 0, WORLD, MPI_INFO_NULL, &request),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_DATATYPE_NULL, 0, WORLD), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Alltoallw(out, ones, starts, types, in, ones, starts, types, WORLD),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Scan(out, in, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce(out, in, 1, MPI_INT, MPI_OP_NULL, 0, WORLD), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    if (!HAS_OPENMPI_SLIPS) {
        CHECK_ERROR(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
        CHECK_ERROR(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    }
    CHECK_ERROR(MPI_Bcast(NULL, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);

    struct view inter = view_inter();
    CHECK_ERROR(MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, inter.comm), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, inter.comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Bcast(in, 1, MPI_INT, inter.partners, inter.comm), MPI_ERR_ROOT);
    MPI_Comm_free(&inter.comm);
    MPI_Type_free(&uncommitted);
    MPI_Type_free(&vast);
}

static void disagreeing_sizes(void)
{
    enum { LONG = 100000 };
    static int words[LONG];
    words[1] = words[LONG - 1] = world_rank;
    MPI_Ibcast(words, world_rank == 2 ? 1 : 40, MPI_INT, 0, WORLD, &request);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE),
                world_rank == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQUAL(words[1], world_rank == 2 ? 2 : 0);

    in[3] = UNTOUCHED;
    CHECK_ERROR(MPI_Gather(out, 1 + world_rank, MPI_INT, in, 1, MPI_INT, 0, WORLD),
                world_rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQUAL(in[3], UNTOUCHED);

    int error = MPI_Allreduce(out, in, world_rank == 1 ? 40 : 3, MPI_INT, MPI_SUM, WORLD);
    CHECK(world_rank != 0 || error_class_of(error) == MPI_ERR_TRUNCATE);
    CHECK_EQUAL(in[3], UNTOUCHED);

    if (getenv("HEARTH_COLL_ALGORITHM")) { /* on slots, over several steps */
        CHECK_ERROR(MPI_Bcast(words, world_rank == 2 ? 1 : LONG, MPI_INT, 0, WORLD),
                    world_rank == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK_EQUAL(words[LONG - 1], world_rank == 2 ? 2 : 0);
    }
    MPI_Allreduce(&world_rank, in, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(in[0], 3);
}

int main(void)
{
    test_start();
    test_return_errors();
    disagreeing_sizes();
    bad_arguments();
    return test_finish();
}
