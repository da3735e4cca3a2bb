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

static MPI_Request make_end(bool sends, int partitions, int tag)
{
    MPI_Request request;
    if (sends)
        MPI_Psend_init(out, partitions, WORDS / partitions, MPI_INT, (world_rank + 1) % world_size,
                       tag, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, partitions, WORDS / partitions, MPI_INT,
                       (world_rank + world_size - 1) % world_size, tag, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &request);
    return request;
}

/* One end frees its requests before the other has made any. */
static void unused_requests_keep_their_places(bool sender_is_first)
{
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < 50; i++) {
            MPI_Request unused = make_end(turn ^ sender_is_first, 1, 3);
            MPI_Request_free(&unused);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Request requests[] = {make_end(true, SEND_PARTS, 3), make_end(false, RECEIVE_PARTS, 3)};
    run_round(requests, 7);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Request never_matched = make_end(false, 1, 4);
    MPI_Request_free(&never_matched);
}

/* A search among so many for each one would take the best part of an hour. */
static void many_partitions_in_reverse(void)
{
    enum { MANY = 1 << 20, PER_RECEIVED = MANY / 2 };
    char *from = test_allocate(MANY), *to = test_allocate(MANY);
    MPI_Request ends[2];
    pattern_fill(from, MANY, 5);
    MPI_Psend_init(from, MANY, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &ends[0]);
    MPI_Precv_init(to, 2, PER_RECEIVED, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &ends[1]);
    MPI_Startall(2, ends);
    for (int i = MANY - 1, arrived; i >= 0; i--) {
        MPI_Pready(i, ends[0]);
        MPI_Parrived(ends[1], i / PER_RECEIVED, &arrived);
        CHECK_EQUAL(arrived, i % PER_RECEIVED == 0);
    }
    MPI_Waitall(2, ends, MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(to, MANY, 5));
    MPI_Request_free(&ends[0]);
    MPI_Request_free(&ends[1]);
    free(from);
    free(to);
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
    unused_requests_keep_their_places(false);
    unused_requests_keep_their_places(true);
    if (world_size == 1)
        many_partitions_in_reverse();
    return test_finish();
}
