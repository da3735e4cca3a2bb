/* A fence or MPI_Win_free returns nowhere before the last rank has called it, wherever that is in
 * the tree. */
/* ranks: 2 9 75 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: ONLY_ONE_IS_CROWDED=1 HEARTH_SPIN_MICROSECONDS=0 */
#include "windows.h"

#include <unistd.h>

static void put_late(MPI_Win win, const int *value, int cell)
{
    usleep(20000);
    for (int rank = 0; rank < world_size; rank++)
        MPI_Put(value, 1, MPI_INT, rank, cell, 1, MPI_INT, win);
}

static void test_late_rank(int late)
{
    int cells[2] = {0}, value = late + 1;
    MPI_Win win;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (world_rank == late)
        put_late(win, &value, 0);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQUAL(cells[0], value);
    if (world_rank == late) {
        MPI_Win_lock_all(0, win);
        put_late(win, &value, 1);
        MPI_Win_unlock_all(win);
    }
    MPI_Win_free(&win);
    CHECK_EQUAL(cells[1], value);
}

int main(void)
{
    const char *rank = getenv("HEARTH_RANK");
    if (rank && getenv("ONLY_ONE_IS_CROWDED"))
        setenv("HEARTH_CROWDED", strcmp(rank, "1") == 0 ? "yes" : "no", true);
    test_start();
    const int ranks[] = {0, 7, 8, 63, 64, 74};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++)
        test_late_rank(ranks[i] % world_size);
    return test_finish();
}
