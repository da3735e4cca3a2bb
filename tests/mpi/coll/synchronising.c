/* HEARTH_COLL_SYNC_BEFORE and _AFTER hold up exactly every Nth "loose" collective: one that a rank
 * may finish before the others have begun. */
/* ranks: 2 */
/* settings: HEARTH_COLL_SYNC_BEFORE=3 */
/* settings: HEARTH_COLL_SYNC_AFTER=2 */
/* settings: HEARTH_COLL_SYNC_BEFORE=1 HEARTH_COLL_SYNC_AFTER=1 */
#include "check.h"

static bool is_due(const char *setting, int number)
{
    const char *text = getenv(setting);
    return text && number % strtol(text, NULL, 10) == 0;
}

/* In each of these, rank 0 only gives, so that nothing but a barrier can make it wait. */
static void start_loose(int number, int *values, MPI_Comm comm, MPI_Request *request)
{
    if (number % 3 == 0)
        MPI_Ibcast(values, 1, MPI_INT, 0, comm, request);
    else if (number % 3 == 1)
        MPI_Ireduce(values + 1, values, 1, MPI_INT, MPI_MAX, 1, comm, request);
    else
        MPI_Igather(values + 2, 1, MPI_INT, values, 1, MPI_INT, 1, comm, request);
}

int main(void)
{
    test_start();
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 20; i++) { /* which are not counted, and bring the slots */
        MPI_Request request;
        MPI_Ibarrier(comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int number = 1; number <= 12; number++) {
        int given = world_rank == 0 ? number : 0, values[] = {given, given, given}, finished;
        MPI_Request request;
        if (world_rank == 1)
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        start_loose(number, values, comm, &request);
        if (world_rank == 0) {
            MPI_Test(&request, &finished, MPI_STATUS_IGNORE);
            CHECK_EQUAL(!finished, is_due("HEARTH_COLL_SYNC_BEFORE", number) ||
                                       is_due("HEARTH_COLL_SYNC_AFTER", number));
            MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[0], number);
    }
    MPI_Comm_free(&comm);
    return test_finish();
}
