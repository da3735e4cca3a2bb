/* A cancelled send that no receive ever looks for does not stay with its receiver. */
/* ranks: 1 */
#include "check.h"
#include "heap_use.h"

enum { CANCELS = 200, BYTES = 100000 };

static void send_and_cancel(void)
{
    static char data[BYTES];
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Isend(data, BYTES, MPI_BYTE, 0, 1, MPI_COMM_SELF, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Iprobe(0, 2, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
}

static void few_large_sends(void)
{
    send_and_cancel();
    size_t before = heap_in_use();
    for (int i = 0; i < CANCELS; i++)
        send_and_cancel();
    CHECK(heap_in_use() < before + 2 * (size_t)BYTES);
}

static void many_empty_sends(void)
{
    size_t before = heap_in_use();
    for (int i = 0, found; i < 100000; i++) {
        MPI_Request send;
        MPI_Issend(NULL, 0, MPI_INT, 0, 3, MPI_COMM_WORLD, &send);
        MPI_Iprobe(0, 4, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Cancel(&send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    CHECK(heap_in_use() < before + (size_t)8 * MIB);
}

int main(void)
{
    test_start();
    few_large_sends();
    many_empty_sends();
    return test_finish();
}
