# A packed allgather completes while a rank that has started it stays out of MPI, even a leader.
. "$SOURCE/tests/script.bash"

compile absent -I"$SOURCE/tests/mpi" <<'END'
#include "observe.h"

enum { MOST_RANKS = 33, LONGEST = 20 };

static int out[LONGEST], in[MOST_RANKS * LONGEST], counts[MOST_RANKS], starts[MOST_RANKS];
static int round_number;

static const char *flag_of(int rank)
{
    static char name[32];
    snprintf(name, sizeof name, "%d.%d.flag", round_number, rank);
    return name;
}

static void start(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL)
        MPI_Start(request);
    else
        MPI_Iallgatherv(out, counts[world_rank], MPI_INT, in, counts, starts, MPI_INT,
                        MPI_COMM_WORLD, request);
}

/* The absent rank starts first, so that it can have packed nothing. */
static void gather_without(int absent, MPI_Request request)
{
    round_number++;
    for (int i = 0; i < LONGEST; i++)
        out[i] = 1000 * round_number + starts[world_rank] + i;
    if (world_rank != absent && absent >= 0)
        await_flag(flag_of(absent));
    start(&request);
    if (world_rank == absent) {
        raise_flag(flag_of(absent));
        for (int rank = 0; rank < world_size; rank++)
            await_flag(flag_of(rank));
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    raise_flag(flag_of(world_rank));
    for (int i = 0; i < starts[world_size - 1] + counts[world_size - 1]; i++)
        CHECK_EQUAL(in[i], 1000 * round_number + i);
}

int main(void)
{
    test_start();
    for (int rank = 0, total = 0; rank < world_size; total += counts[rank++]) {
        counts[rank] = (7 * rank + 5) % (LONGEST - 1);
        starts[rank] = total;
    }
    MPI_Request persistent;
    MPI_Allgatherv_init(out, counts[world_rank], MPI_INT, in, counts, starts, MPI_INT,
                        MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    /* All take part in the first calls, which set up the slots, and use each flag for a packed row.
     */
    for (int absent = -24; absent < world_size && absent <= 9; absent++) {
        gather_without(absent, MPI_REQUEST_NULL);
        gather_without(absent, persistent);
    }
    MPI_Request_free(&persistent);
    return test_finish();
}
END

export HEARTH_COLL_TRACE=yes HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0
HEARTH_COLL_ALGORITHM=layered expect 0 mpiexec -n 3 ./absent
contains err 'allgather of 48 bytes on 3 ranks: layered'

rm ./*.flag
HWLOC_SYNTHETIC='package:2 l3:3 core:6 pu:1' expect 0 mpiexec -n 33 --map-by core --bind-to core ./absent
contains err 'allgather of 72 bytes on 33 ranks: layered'
