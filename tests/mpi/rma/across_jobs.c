/* Windows of every kind work on a communicator that merges parents with the job they spawned. */
/* ranks: 0 2 */
/* settings: HEARTH_CROSS_COPY=off */
#include "windows.h"

static void use(MPI_Comm merged, enum kind kind)
{
    int rank, size, old;
    MPI_Comm_rank(merged, &rank);
    MPI_Comm_size(merged, &size);
    struct window w = window_open_on(merged, kind, (size + 1) * (MPI_Aint)sizeof(int));
    int mark = rank + 1, *cells = (int *)w.base;
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w.win);
        MPI_Fetch_and_op(&mark, &old, MPI_INT, target, at(&w, target, 0), MPI_SUM, w.win);
        MPI_Win_unlock(target, w.win);
    }
    MPI_Win_fence(0, w.win);
    for (int target = 0; target < size; target++)
        MPI_Put(&mark, 1, MPI_INT, target, at(&w, target, mark * sizeof(int)), 1, MPI_INT, w.win);
    MPI_Win_fence(0, w.win);
    for (int i = 0; i <= size; i++)
        CHECK_EQUAL(cells[i], i ? i : size * (size + 1) / 2);
    window_close(&w);
}

int main(int argc, char **argv)
{
    (void)argc;
    test_start();
    MPI_Comm inter, merged;
    MPI_Comm_get_parent(&inter);
    if (inter == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                       MPI_ERRCODES_IGNORE);
    MPI_Win win;
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_create_dynamic(MPI_INFO_NULL, inter, &win), MPI_ERR_COMM);
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_ARE_FATAL);
    MPI_Intercomm_merge(inter, false, &merged);
    for (enum kind kind = 0; kind < KINDS; kind++)
        use(merged, kind);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
    return test_finish();
}
