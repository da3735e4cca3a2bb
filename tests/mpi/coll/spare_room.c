/* Receivers that offer more room than is sent, or less, first on messages, then on slots. */
/* ranks: 2 9 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
#include "check.h"

enum { SENT = 6, ROOM = 50000 };

static void test_bcast(void)
{
    static int words[ROOM];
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
}

/* The root is in place, so it knows only its room. The two sizes lie on either side of an edge. */
static void test_gather(int sent, int room)
{
    int *out = test_allocate(sent * sizeof *out);
    int *in = test_allocate((size_t)world_size * room * sizeof *in), class;
    for (int i = 0; i < sent; i++)
        out[i] = world_rank * ROOM + i;
    int error = MPI_Gather(world_rank ? out : MPI_IN_PLACE, sent, MPI_INT, in, room, MPI_INT, 0,
                           MPI_COMM_WORLD);
    MPI_Error_class(error, &class);
    CHECK_EQUAL(class, world_rank == 0 && sent > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (int rank = 1; world_rank == 0 && sent <= room && rank < world_size; rank++)
        for (int i = 0; i < sent; i++)
            CHECK_EQUAL(in[rank * room + i], rank * ROOM + i);
    free(out);
    free(in);
}

int main(void)
{
    test_start();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_bcast();
    test_gather(2500, 5000);
    test_gather(SENT, ROOM);
    test_gather(5000, 2500);
    return test_finish();
}
