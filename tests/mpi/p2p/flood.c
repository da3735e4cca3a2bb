/* Small sends are buffered, even if their sender then stays away from MPI; a flood of them is not.
 */
/* ranks: 3 */
#include "observe.h"

#include <sys/resource.h>

enum { BYTES = 16384, BUFFERED = 200, FLOOD = 40000 };

static char data[BYTES];

static void send_without_help(void)
{
    for (int i = 0; world_rank == 1 && i < BUFFERED; i++) {
        pattern_fill(data, BYTES, i);
        MPI_Send(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    if (world_rank == 1) {
        raise_flag("sent");
        await_flag("received");
    } else if (world_rank == 0) {
        await_flag("sent");
        for (int i = 0; i < BUFFERED; i++) {
            MPI_Recv(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(pattern_holds(data, BYTES, i));
        }
        raise_flag("received");
    }
}

/* Rank 2's 625 MiB wait while rank 0 takes rank 1's. */
static void flood(void)
{
    for (int sender = 1; sender <= 2; sender++)
        for (int i = 0; i < FLOOD; i++)
            if (world_rank == sender) {
                memcpy(data, &i, sizeof i);
                MPI_Send(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
            } else if (world_rank == 0) {
                MPI_Recv(data, BYTES, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                CHECK(memcmp(data, &i, sizeof i) == 0);
            }
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory */
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    CHECK(usage.ru_maxrss < 300 * 1024);
#endif
}

int main(void)
{
    test_start();
    send_without_help();
    flood();
    return test_finish();
}
