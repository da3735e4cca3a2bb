/* Uncommon uses that must neither hang nor hoard memory. */
/* ranks: 0 */
#include "check.h"

#include <malloc.h>

enum { MIB = 1 << 20 };

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void receiver_of_no_partitions_runs_ahead(void)
{
    MPI_Request ends[2];
    MPI_Precv_init(NULL, 0, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &ends[0]);
    MPI_Psend_init(NULL, 0, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &ends[1]);
    for (int end = 0; end < 2; end++) {
        for (int round = 0; round < 3; round++) {
            MPI_Start(&ends[end]);
            CHECK_EQUAL(MPI_Wait(&ends[end], MPI_STATUS_IGNORE), MPI_SUCCESS);
        }
        MPI_Request_free(&ends[end]);
    }
}

static void buffered_copies_go_even_behind_a_slow_one(void)
{
    char *data = test_allocate(MIB);
    void *detached;
    int bytes;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, MIB, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    size_t before = heap_in_use();
    for (int i = 0; i < 100; i++) {
        MPI_Bsend(data, MIB, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
        MPI_Recv(data, MIB, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(heap_in_use() < before + (size_t)40 * MIB);
    MPI_Recv(data, MIB, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &bytes);
    free(data);
}

static void cancelled_sends_are_forgotten(void)
{
    size_t before = heap_in_use();
    for (int i = 0, found; i < 100000; i++) {
        MPI_Request send;
        MPI_Issend(NULL, 0, MPI_INT, 0, 3, MPI_COMM_WORLD, &send);
        MPI_Iprobe(0, 4, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Cancel(&send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    CHECK(heap_in_use() < before + (size_t)8 * MIB);
}

static void waitall_marks_statuses_as_successful(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Irecv(NULL, 0, MPI_INT, 0, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(NULL, 0, MPI_INT, 0, 5, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_EQUAL(statuses[1].MPI_ERROR, MPI_SUCCESS);
}

int main(void)
{
    test_start();
    receiver_of_no_partitions_runs_ahead();
    buffered_copies_go_even_behind_a_slow_one();
    cancelled_sends_are_forgotten();
    waitall_marks_statuses_as_successful();
    return test_finish();
}
