/* Finishing a long array of requests takes few calls, or calls that each look at few of them. */
/* ranks: 1 */
/* standard ABI only */
#include "check.h"

enum { COUNT = 300000 }; /* a scan for each request would take minutes */

static MPI_Request requests[COUNT];
static int values[COUNT], indices[COUNT];

static void post_receives(int count, bool backwards)
{
    for (int i = 0; i < count; i++) {
        int at = backwards ? count - 1 - i : i;
        MPI_Irecv(&values[at], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[at]);
    }
}

static void send_number(int number)
{
    MPI_Send(&number, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
}

static void wait_for_any(bool backwards)
{
    int index;
    post_receives(COUNT, backwards);
    for (int i = 0; i < COUNT; i++)
        send_number(i);
    for (int i = 0; i < COUNT; i++) {
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        CHECK(requests[index] == MPI_REQUEST_NULL);
        CHECK_EQUAL(values[index], backwards ? COUNT - 1 - index : index);
    }
    MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
    CHECK_EQUAL(index, MPI_UNDEFINED);
}

static void test_all_after_each(void)
{
    int done = 0;
    post_receives(COUNT, false);
    for (int i = 0; i < COUNT; i++) {
        MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
        CHECK(!done);
        send_number(-i);
    }
    while (!done)
        MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(values[COUNT - 1], 1 - COUNT);
}

static void finish_some(bool waits)
{
    int finished = 0, calls = 0;
    post_receives(COUNT, false);
    for (int i = 0; i < COUNT; i++)
        send_number(i + waits);
    for (int found; finished < COUNT; finished += found, calls++) {
        (waits ? MPI_Waitsome : MPI_Testsome)(COUNT, requests, &found, indices,
                                              MPI_STATUSES_IGNORE);
        for (int i = 0; i < found; i++)
            CHECK_EQUAL(values[indices[i]], indices[i] + waits);
    }
    CHECK(calls < 10);
}

int main(void)
{
    test_start();
    wait_for_any(false);
    wait_for_any(true);
    test_all_after_each();
    finish_some(false);
    finish_some(true);

    int index;
    test_return_errors();
    requests[COUNT / 2] = (MPI_Request)MPI_COMM_WORLD;
    CHECK_ERROR(MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Testall(COUNT, requests, &index, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
    return test_finish();
}
