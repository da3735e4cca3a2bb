/* Two ranks each put a flag, complete it, and get the other's. At least one must see it, which
 * takes a full memory fence on every processor. */
/* ranks: 2 */
#include "windows.h"

enum { ROUNDS = 2000, SPACING = 64 };

static void test_completion(enum kind kind, bool by_unlock)
{
    struct window w = window_open(kind, ROUNDS * SPACING);
    int other = !world_rank;
    char raised = 1, saw[ROUNDS], either_saw[ROUNDS];
    MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, w.win);
    for (size_t i = 0; i < ROUNDS; i++) {
        MPI_Win_lock(MPI_LOCK_SHARED, other, 0, w.win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Put(&raised, 1, MPI_CHAR, other, at(&w, other, i * SPACING), 1, MPI_CHAR, w.win);
        (by_unlock ? MPI_Win_unlock : MPI_Win_flush)(other, w.win);
        MPI_Get(&saw[i], 1, MPI_CHAR, world_rank, at(&w, world_rank, i * SPACING), 1, MPI_CHAR,
                w.win);
        if (!by_unlock)
            MPI_Win_unlock(other, w.win);
    }
    MPI_Win_unlock(world_rank, w.win);
    MPI_Allreduce(saw, either_saw, ROUNDS, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    CHECK(!memchr(either_saw, 0, ROUNDS));
    window_close(&w);
}

int main(void)
{
    test_start();
    for (int by_unlock = 0; by_unlock < 2; by_unlock++) {
        test_completion(ALLOCATED, by_unlock);
        test_completion(CREATED, by_unlock);
    }
    return test_finish();
}
