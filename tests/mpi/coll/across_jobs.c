/* Slots in a communicator whose members belong to two jobs, each with shared memory of its own. */
/* ranks: 2 */
/* settings: HEARTH_COLL_ALGORITHM=flat */
#include "check.h"

enum { CHILDREN = 3, WORDS = 50000 };

int main(int argc, char **argv)
{
    static int values[WORDS];
    MPI_Comm inter, merged;
    int rank, size;
    CHECK_EQUAL(argc, 1);
    test_start();
    MPI_Comm_get_parent(&inter);
    bool is_child = inter != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(inter, is_child, &merged);
    MPI_Comm_rank(merged, &rank);
    MPI_Comm_size(merged, &size);

    for (int count = WORDS; count > 0; count /= 3) {
        for (int i = 0; i < count; i++)
            values[i] = i + rank;
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, merged);
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(values[i], i * size + size * (size - 1) / 2);
        MPI_Barrier(merged);
        pattern_fill(values, count, rank);
        MPI_Bcast(values, count, MPI_BYTE, count % size, merged);
        CHECK(pattern_holds(values, count, count % size));
    }
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
    return test_finish();
}
