/* MPI_Win_free returns nowhere before the last rank has called it, wherever that is in the tree. */
/* ranks: 2 9 75 */
#include "windows.h"

#include <unistd.h>

static void test_late_rank(int late)
{
    int value = 0;
    MPI_Win win;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (world_rank == late) {
        usleep(20000);
        MPI_Win_lock_all(0, win);
        for (int rank = 0; rank < world_size; rank++)
            MPI_Put(&(int){late + 1}, 1, MPI_INT, rank, 0, 1, MPI_INT, win);
        MPI_Win_unlock_all(win);
    }
    MPI_Win_free(&win);
    CHECK_EQUAL(value, late + 1);
}

int main(void)
{
    test_start();
    const int ranks[] = {0, 7, 8, 63, 64, 74};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++)
        test_late_rank(ranks[i] % world_size);
    return test_finish();
}
