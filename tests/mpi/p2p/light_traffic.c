/* Two ranks that go on talking do not keep another from giving back a burst's page tables. */
/* ranks: 16 */
#include "observe.h"

/* Its receiver stays away meanwhile, so all of it lies in the sender's cells. */
static void pass_burst(void)
{
    enum { BYTES = 16384, MESSAGES = 400 };
    static char data[BYTES];
    for (int i = 0; world_rank == 2 && i < MESSAGES; i++)
        MPI_Send(data, BYTES, MPI_BYTE, 3, 0, MPI_COMM_WORLD);
    if (world_rank == 2) {
        CHECK_SOON(has_trim_thread()); /* a thread names itself once it runs */
        raise_flag("sent");
    }
    await_flag("sent");
    for (int i = 0; world_rank == 3 && i < MESSAGES; i++)
        MPI_Recv(data, BYTES, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(void)
{
    setenv("HEARTH_CROWDED", "yes", true);
    test_start();
    pass_burst();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int is_over = false; world_rank < 2 && !is_over; usleep(world_rank == 0 ? 50000 : 0)) {
        is_over = access("trimmed", F_OK) == 0;
        if (world_rank == 0)
            MPI_Send(&is_over, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
        else
            MPI_Recv(&is_over, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (world_rank == 2) {
        CHECK_SOON(!has_trim_thread()); /* it ends only once it has dropped them */
        raise_flag("trimmed");
    }
    return test_finish();
}
