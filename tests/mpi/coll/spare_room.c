/* Receivers that offer more room than is sent, or less, first on messages, then on slots. */
/* ranks: 2 9 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 HEARTH_COLL_ALGORITHM=layered */
#include "check.h"

enum { SENT = 6, ROOM = 50000, MOST_RANKS = 9 };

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

/* One rank sends `sent` ints and has `room` for each block, where the others have SENT of both. */
static void test_allgatherv(int odd_rank, int sent, int room)
{
    bool is_odd = world_rank == odd_rank;
    int *out = test_allocate(ROOM * sizeof *out),
        *in = test_allocate((size_t)world_size * ROOM * sizeof *in);
    int counts[MOST_RANKS], starts[MOST_RANKS], class;
    for (int i = 0; i < ROOM; i++)
        out[i] = world_rank * ROOM + i;
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = is_odd ? room : SENT;
        starts[rank] = rank * counts[rank];
    }
    in[world_size * counts[0]] = -1;
    int error = MPI_Allgatherv(out, is_odd ? sent : SENT, MPI_INT, in, counts, starts, MPI_INT,
                               MPI_COMM_WORLD);
    MPI_Error_class(error, &class);
    CHECK_EQUAL(class, sent > counts[0] ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (int rank = 0; class == MPI_SUCCESS && rank < world_size; rank++)
        for (int i = 0; i < SENT; i++)
            CHECK_EQUAL(in[starts[rank] + i], rank * ROOM + i);
    CHECK_EQUAL(in[world_size * counts[0]], -1);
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
    for (int odd_rank = 0; odd_rank < 2; odd_rank++) { /* a leader, and a follower */
        test_allgatherv(odd_rank, SENT, SENT + 1);
        test_allgatherv(odd_rank, SENT, 1000);
        test_allgatherv(odd_rank, SENT + 1, SENT + 1);
        test_allgatherv(odd_rank, ROOM, SENT);
    }
    return test_finish();
}
