/* A short synchronous message, or any of one long fragment to a far rank, travels whole with its
 * RTS. Its send still waits for the match, and can be cancelled until then. */
/* ranks: 2 */
/* settings: HEARTH_CROWDED=yes */
/* settings: HEARTH_CROWDED=no HEARTH_DISTANCE=far */
#include "observe.h"

#define WORLD MPI_COMM_WORLD

enum { EAGER_LIMIT = 16384, LONGEST = 65472, KEPT = 1, CANCELLED = 2 };
enum receipt { PLAIN, BY_TAG, NONBLOCKING, PROBED, STRIDED, TRUNCATED, RECEIPTS };

static char data[2 * LONGEST + 1];

static void send_two(int bytes, int seed)
{
    MPI_Request kept, cancelled;
    MPI_Status status;
    int flag;
    pattern_fill(data, bytes, seed);
    int64_t before = counter("pipeline_bytes");
    __typeof__(MPI_Isend) *send = bytes > EAGER_LIMIT ? MPI_Isend : MPI_Issend;
    send(data, bytes, MPI_BYTE, 1, CANCELLED, WORLD, &cancelled);
    send(data, bytes, MPI_BYTE, 1, KEPT, WORLD, &kept);
    if (bytes <= EAGER_LIMIT || setting_is("HEARTH_CROWDED", "no"))
        CHECK_EQUAL(counter("pipeline_bytes") - before, 2 * bytes);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Test(&kept, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Cancel(&cancelled);
    MPI_Wait(&cancelled, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
    MPI_Wait(&kept, MPI_STATUS_IGNORE);
}

static void receive_strided(int bytes, MPI_Status *status)
{
    MPI_Datatype strided;
    MPI_Type_vector(bytes, 1, 2, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    MPI_Recv(data, 1, strided, 0, MPI_ANY_TAG, WORLD, status);
    MPI_Type_free(&strided);
    for (long i = 0; i < bytes; i++)
        data[i] = data[2 * i];
}

static void receive_one(int bytes, int seed, enum receipt receipt)
{
    MPI_Message message;
    MPI_Status status;
    MPI_Probe(0, KEPT, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    memset(data, 0, sizeof data);
    int room = receipt == TRUNCATED ? bytes / 2 : bytes;
    if (receipt == PROBED) {
        MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(data, room, MPI_BYTE, &message, &status);
    } else if (receipt == BY_TAG) {
        MPI_Recv(data, room, MPI_BYTE, 0, KEPT, WORLD, &status);
    } else if (receipt == NONBLOCKING) {
        MPI_Request request;
        MPI_Irecv(data, room, MPI_BYTE, MPI_ANY_SOURCE, KEPT, WORLD, &request);
        MPI_Wait(&request, &status);
    } else if (receipt == STRIDED) {
        receive_strided(bytes, &status);
    } else {
        int class, error = MPI_Recv(data, room, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &status);
        MPI_Error_class(error, &class);
        CHECK_EQUAL(class, room < bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK_EQUAL(data[room], 0);
    }
    CHECK_EQUAL(status.MPI_TAG, KEPT);
    CHECK(pattern_holds(data, room, seed));
    int count;
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQUAL(count, room);
}

int main(void)
{
    static const int sizes[] = {0, 1, 8, 9, 40, 41, 1000, 4095, 4096, EAGER_LIMIT, 20001, LONGEST};
    test_start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int round = 0; round < RECEIPTS * (int)LENGTH_OF(sizes); round++)
        if (world_rank == 0)
            send_two(sizes[round / RECEIPTS], round);
        else
            receive_one(sizes[round / RECEIPTS], round, round % RECEIPTS);
    return test_finish();
}
