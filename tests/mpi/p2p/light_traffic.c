/* Two ranks that go on talking do not keep the others from giving back a burst's page tables. */
/* ranks: 40 */
#include "observe.h"

enum { BYTES = 16384, ROUNDS = 4 };

static void send_to_all(void)
{
    static char out[BYTES], in[BYTES];
    for (int i = 0; i < ROUNDS * world_size; i++)
        MPI_Send(out, BYTES, MPI_BYTE, i % world_size, 0, MPI_COMM_WORLD);
    for (int i = 0; i < ROUNDS * world_size; i++)
        MPI_Recv(in, BYTES, MPI_BYTE, i % world_size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(void)
{
    setenv("HEARTH_CROWDED", "yes", true);
    test_start();
    send_to_all();
    CHECK(has_trim_thread());
    MPI_Barrier(MPI_COMM_WORLD);
    for (int is_over = false; world_rank < 2 && !is_over; usleep(world_rank == 0 ? 20000 : 0)) {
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
