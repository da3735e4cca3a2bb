/* The two ends cut the data differently, and partitions arrive one at a time, over several rounds.
 */
/* ranks: 1 3 */
#include "check.h"

enum { SEND_PARTS = 6, RECEIVE_PARTS = 4, WORDS = 1200 };

static int out[WORDS], in[WORDS];

static void run_round(MPI_Request requests[2], int round)
{
    int arrived, previous = (world_rank + world_size - 1) % world_size;
    MPI_Status statuses[2];
    pattern_fill(out, sizeof out, world_rank + round);
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[0]);
    CHECK_ERROR(MPI_Pready(0, requests[0]), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pready(SEND_PARTS, requests[0]), MPI_ERR_ARG);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Parrived(requests[1], 0, &arrived);
    CHECK(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Pready_list(2, (int[]){5, 1}, requests[0]);
    while (!arrived)
        MPI_Parrived(requests[1], 0, &arrived);
    CHECK(pattern_holds(in, sizeof in / RECEIVE_PARTS, previous + round));
    MPI_Pready_range(2, 4, requests[0]);
    MPI_Waitall(2, requests, statuses);
    CHECK(pattern_holds(in, sizeof in, previous + round) && statuses[1].MPI_SOURCE == previous);
}

static void receiver_of_no_partitions_runs_ahead(void)
{
    MPI_Request ends[2];
    MPI_Precv_init(NULL, 0, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &ends[0]);
    MPI_Psend_init(NULL, 0, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &ends[1]);
    for (int end = 0; end < 2; end++) {
        for (int round = 0; round < 3; round++) {
            MPI_Start(&ends[end]);
            CHECK_EQUAL(MPI_Wait(&ends[end], MPI_STATUS_IGNORE), MPI_SUCCESS);
        }
        MPI_Request_free(&ends[end]);
    }
}

int main(void)
{
    test_start();
    receiver_of_no_partitions_runs_ahead();
    test_return_errors();
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    for (int large = 0; large < 2; large++) {
        MPI_Request requests[2];
        (large ? MPI_Psend_init_c : MPI_Psend_init)(out, SEND_PARTS, WORDS / SEND_PARTS, MPI_INT,
                                                    next, 3, MPI_COMM_WORLD, MPI_INFO_NULL,
                                                    &requests[0]);
        (large ? MPI_Precv_init_c : MPI_Precv_init)(in, RECEIVE_PARTS, WORDS / RECEIVE_PARTS,
                                                    MPI_INT, previous, 3, MPI_COMM_WORLD,
                                                    MPI_INFO_NULL, &requests[1]);
        for (int round = 0; round < 3; round++)
            run_round(requests, round);
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
    }
    return test_finish();
}
