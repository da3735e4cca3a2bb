/* A cancelled send that no receive ever looks for does not stay with its receiver. */
/* ranks: 1 */
#include "check.h"

#include <malloc.h>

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

int main(void)
{
    test_start();
    send_and_cancel();
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < CANCELS; i++)
        send_and_cancel();
    CHECK(mallinfo2().uordblks < before + 2 * (size_t)BYTES);
    return test_finish();
}
