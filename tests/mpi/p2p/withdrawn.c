/* A cancelled send that no receive ever looks for does not stay with its receiver. */
/* ranks: 1 */
#include "observe.h"

enum { FEW = 16 };

/* The probe takes the RTS out of its ring: before the cancellation, or after it. */
static void send_and_cancel(int bytes, bool is_seen_first)
{
    static char data[100000];
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Issend(data, bytes, MPI_BYTE, 0, 1, MPI_COMM_SELF, &request);
    if (is_seen_first)
        MPI_Iprobe(0, 2, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Iprobe(0, 2, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
}

static void test_cancels(int count, int bytes, bool is_seen_first)
{
    int64_t before = held_bytes();
    for (int i = 0; i < count; i++)
        send_and_cancel(bytes, is_seen_first);
    int64_t unexpected = counter("unexpected_queue_depth");
    CHECK(unexpected > 0 && unexpected < FEW);
    CHECK(held_bytes() < before + 2 * MIB);
}

/* What a deep queue allowed for must not outlast it. */
static void make_queue_deep_once(void)
{
    enum { DEEP = 3000 };
    static MPI_Request requests[DEEP];
    for (int i = 0; i < DEEP; i++)
        MPI_Issend(NULL, 0, MPI_BYTE, 0, 3 + (i == DEEP - 1), MPI_COMM_SELF, &requests[i]);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 4, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(counter("unexpected_queue_depth") >= DEEP - 1);
    for (int i = 1; i < DEEP; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 3, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Waitall(DEEP, requests, MPI_STATUSES_IGNORE);
}

int main(void)
{
    test_start();
    test_cancels(1000, 10000, false);
    test_cancels(1000, 100000, true);
    test_cancels(100000, 0, true);
    make_queue_deep_once();
    test_cancels(1000, 10000, false);
    return test_finish();
}
