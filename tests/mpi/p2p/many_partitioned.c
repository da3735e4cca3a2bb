/* Waiting for each of very many partitioned requests in turn takes linear time, in either order.
 * Quadratic time would be many minutes. */
/* ranks: 2 */
#include "check.h"

enum { REQUESTS = 150000 };

int main(void)
{
    static MPI_Request requests[REQUESTS];
    static int words[REQUESTS];
    test_start();
    for (int i = 0; i < REQUESTS; i++)
        if (world_rank == 0)
            MPI_Psend_init(&words[i], 1, 1, MPI_INT, 1, i, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
        else
            MPI_Precv_init(&words[i], 1, 1, MPI_INT, 0, i, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    for (int round = 0; round < 2; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Startall(REQUESTS, requests);
        for (int turn = 0; turn < REQUESTS; turn++) {
            int i = round ? REQUESTS - 1 - turn : turn;
            if (world_rank == 0) {
                words[i] = turn + round;
                MPI_Pready(0, requests[i]);
            }
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK_EQUAL(words[i], turn + round);
        }
    }
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
    return test_finish();
}
