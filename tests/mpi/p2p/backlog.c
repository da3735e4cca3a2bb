/* A sender that shares its core stops now and then, so that its cells are read and serve again. */
/* ranks: 1 */
#include "observe.h"

enum { BYTES = 16384, MESSAGES = 1000 };

int main(void)
{
    setenv("HEARTH_CROWDED", "yes", true);
    test_start();
    static char out[BYTES], in[MESSAGES][BYTES];
    static MPI_Request requests[MESSAGES];
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(in[i], BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    int64_t before = job_bytes();
    for (int i = 0; i < MESSAGES; i++)
        MPI_Send(memset(out, i, BYTES), BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    CHECK(job_bytes() - before < MESSAGES * BYTES / 2);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        CHECK(memcmp(in[i], memset(out, i, BYTES), BYTES) == 0);
    return test_finish();
}
