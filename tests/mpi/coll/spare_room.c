/* A bcast whose receivers offer more room than the root fills, first on messages, then on slots. */
/* ranks: 2 8 */
#include "check.h"

enum { SENT = 6, ROOM = 50000 };

int main(void)
{
    static int words[ROOM];
    test_start();
    for (int round = 0; round < 12; round++) {
        int root = round % world_size;
        /* Those that pass the data on have more room than some that get it from them. */
        int count = world_rank == root || (world_rank + round) % 3 == 2 ? SENT : ROOM;
        for (int i = 0; i < ROOM; i++)
            words[i] = world_rank;
        MPI_Bcast(words, count, MPI_INT, root, MPI_COMM_WORLD);
        for (int i = 0; i < ROOM; i++)
            CHECK_EQUAL(words[i], i < SENT ? root : world_rank);
    }
    return test_finish();
}
