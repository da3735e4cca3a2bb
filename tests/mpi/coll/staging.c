/* An alltoallv of long blocks leaves little behind, even before any rest. */
/* ranks: 32 */
#include "observe.h"

enum { RANKS = 32, WORDS = 30000, CALLS = 12 };

int main(void)
{
    static int out[WORDS], in[RANKS * WORDS], counts[RANKS], zeros[RANKS], places[RANKS];
    test_start();
    for (int i = 0; i < RANKS; i++) {
        counts[i] = WORDS;
        places[i] = i * WORDS;
    }
    for (int call = 0; call < CALLS; call++) {
        out[WORDS - 1] = call + world_rank;
        MPI_Alltoallv(out, counts, zeros, MPI_INT, in, counts, places, MPI_INT, MPI_COMM_WORLD);
        for (int i = 0; i < RANKS; i++)
            CHECK_EQUAL(in[places[i] + WORDS - 1], call + i);
    }
    CHECK(job_bytes() < RANKS * (3 * MIB));
    return test_finish();
}
