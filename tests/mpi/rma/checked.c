/* Correct uses of buffers and windows that come close to a rule get no finding from --check. */
/* ranks: 1 3 */
/* settings: HEARTH_CHECK=on */
#include "check.h"

#define W MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { COLUMNS = 3000, ROWS = 3 };

static int next, previous, in[ROWS][COLUMNS], out[ROWS][COLUMNS], exposed[ROWS][COLUMNS];
static MPI_Datatype column;
static MPI_Win win;

static void check_arrived(int matrix[ROWS][COLUMNS])
{
    CHECK(pattern_holds(matrix, sizeof in, previous));
    memset(matrix, 0, sizeof in);
}

static void interleaved_columns(void)
{
    static MPI_Request requests[2 * COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        MPI_Irecv(&in[0][i], 1, column, previous, 0, W, &requests[i]);
    MPI_Barrier(W);
    for (int i = 0; i < COLUMNS; i++)
        MPI_Irsend(&out[0][i], 1, column, next, 0, W, &requests[COLUMNS + i]);
    for (int i = 0, index; i < 2 * COLUMNS; i++)
        MPI_Waitany(2 * COLUMNS, requests, &index, IGNORE);
    check_arrived(in);

    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    for (int i = 0; i < COLUMNS; i++)
        MPI_Put(&out[0][i], 1, column, next, i, 1, column, win);
    MPI_Win_fence(MPI_MODE_NOPUT, win);
    for (int i = 0; i < COLUMNS; i++)
        MPI_Get(&in[0][i], 1, column, world_rank, i, 1, column, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check_arrived(in);
    check_arrived(exposed);
}

/* MPI_Request_get_status shows the completion, and a gap is not part of a buffer. */
static void changes_that_are_allowed(void)
{
    int numbers[COLUMNS * ROWS] = {7}, got[ROWS];
    MPI_Request request;
    MPI_Isend(numbers, 1, column, next, 0, W, &request);
    numbers[1] = 1;
    MPI_Recv(got, ROWS, MPI_INT, previous, 0, W, IGNORE);
    for (int is_done = false; !is_done;)
        MPI_Request_get_status(request, &is_done, IGNORE);
    numbers[0] = 1;
    MPI_Wait(&request, IGNORE);
    CHECK_EQUAL(got[0], 7);

    MPI_Irecv(got, ROWS, MPI_INT, previous, 0, W, &request);
    MPI_Request_free(&request);
    MPI_Ssend(numbers, ROWS, MPI_INT, next, 0, W);
    MPI_Sendrecv_replace(numbers, 1, MPI_INT, next, 0, previous, 0, W, IGNORE);
    MPI_Bcast(got + 1, 1, MPI_INT, 0, W);
    CHECK_EQUAL(got[0], 1);
}

static void partitions_filled_in_turn(void)
{
    int sent[2] = {0}, got[2];
    MPI_Request requests[2];
    MPI_Psend_init(sent, 2, 1, MPI_INT, next, 0, W, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(got, 1, 2, MPI_INT, previous, 0, W, MPI_INFO_NULL, &requests[1]);
    for (int round = 1; round <= 2; round++) {
        MPI_Startall(2, requests);
        for (int i = 0; i < 2; i++) {
            sent[i] = round;
            MPI_Pready(i, requests[0]);
        }
        for (int has_arrived = false; !has_arrived;)
            MPI_Parrived(requests[1], 0, &has_arrived);
        MPI_Allreduce(MPI_IN_PLACE, got, 2, MPI_INT, MPI_SUM, W);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(got[1], round * world_size);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void one_place_under_locks(void)
{
    int one = 1, value = 5, seen;
    MPI_Request request;
    MPI_Barrier(W);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < COLUMNS; i++)
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Rput(&value, 1, MPI_INT, next, 1, 1, MPI_INT, win, &request);
    MPI_Win_flush(next, win);
    value = 6;
    MPI_Wait(&request, IGNORE);
    MPI_Rget(&seen, 1, MPI_INT, next, 1, 1, MPI_INT, win, &request);
    MPI_Wait(&request, IGNORE);
    CHECK_EQUAL(seen, 5);
    MPI_Get(&seen, 1, MPI_INT, next, 1, 1, MPI_INT, win);
    MPI_Win_flush_local(next, win);
    MPI_Fetch_and_op(&value, &value, MPI_INT, next, 1, MPI_REPLACE, win);
    MPI_Win_unlock_all(win);
    CHECK_EQUAL(value, 5);
    MPI_Barrier(W);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Put(&one, 1, MPI_INT, 0, 2, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    CHECK_EQUAL(seen, world_size * COLUMNS);
}

int main(void)
{
    test_start();
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    pattern_fill(out, sizeof out, world_rank);
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, W, &win);
    interleaved_columns();
    changes_that_are_allowed();
    partitions_filled_in_turn();
    one_place_under_locks();
    MPI_Win_free(&win);
    MPI_Type_free(&column);
    return test_finish();
}
