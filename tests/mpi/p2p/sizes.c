/* Messages around every threshold, by every path, between private and shared buffers. */
/* ranks: 1 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=yes HEARTH_STRING_COPY=no */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=yes HEARTH_STRING_COPY=yes */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 HEARTH_EAGER_LIMIT=120 */
/* settings: HEARTH_LARGE_PATH=direct */
/* settings: HEARTH_LARGE_PATH=syscall */
/* settings: HEARTH_LARGE_PATH=pipeline HEARTH_RING_SLOTS=2 */
/* settings: HEARTH_CROSS_COPY=off HEARTH_EAGER_BUDGET=0 */
/* settings: HEARTH_PROGRESS_THREAD=on HEARTH_EAGER_LIMIT=100 */
#include "check.h"

enum { LARGEST = 1200003, GUARD = 0xee };

static const int sizes[] = {0,    1,     7,     40,    41,    64,     65,     300,
                            4096, 16384, 16385, 32769, 70001, 300000, LARGEST};
static int next, previous;

static void check_received(const unsigned char *in, int bytes, const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    CHECK_EQUAL(count, bytes);
    CHECK_EQUAL(status->MPI_SOURCE, previous);
    CHECK(pattern_holds(in, bytes, previous + bytes));
    CHECK_EQUAL(in[bytes], GUARD);
}

static void pass_on(unsigned char *out, unsigned char *in, int bytes, bool receive_first)
{
    MPI_Request request;
    MPI_Status status;
    pattern_fill(out, bytes, world_rank + bytes);
    memset(in, GUARD, bytes + 1);
    if (receive_first) {
        MPI_Irecv(in, bytes + 1, MPI_BYTE, previous, 1, MPI_COMM_WORLD, &request);
        MPI_Ssend(out, bytes, MPI_BYTE, next, 1, MPI_COMM_WORLD);
        memset(out, 0, bytes);
        MPI_Wait(&request, &status);
    } else {
        MPI_Isend(out, bytes, MPI_BYTE, next, 2, MPI_COMM_WORLD, &request);
        MPI_Probe(previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &status);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    check_received(in, bytes, &status);
}

static void truncate_to(unsigned char *out, unsigned char *in, int bytes, int room)
{
    MPI_Status status;
    pattern_fill(out, bytes, world_rank + room);
    memset(in, GUARD, room + 1);
    CHECK_ERROR(MPI_Sendrecv(out, bytes, MPI_BYTE, next, 3, in, room, MPI_BYTE, previous, 3,
                             MPI_COMM_WORLD, &status),
                MPI_ERR_TRUNCATE);
    check_received(in, room, &status);
}

/* Every second byte on one side, and contiguous bytes on the other, with room to spare. */
static void pass_strided(unsigned char *out, unsigned char *in, int count, bool sender_strides)
{
    MPI_Datatype spread;
    MPI_Request requests[2];
    MPI_Type_vector(count, 1, 2, MPI_BYTE, &spread);
    MPI_Type_commit(&spread);
    pattern_fill(out, 2 * (size_t)count, world_rank);
    memset(in, GUARD, 2 * (size_t)count);
    MPI_Irecv(in, sender_strides ? 2 * count : 1, sender_strides ? MPI_BYTE : spread, previous, 4,
              MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, sender_strides ? 1 : count, sender_strides ? spread : MPI_BYTE, next, 4,
              MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&spread);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        if (sender_strides)
            CHECK(in[i] == pattern_byte(previous, 2 * (size_t)i) && in[count + i] == GUARD);
        else
            CHECK(in[2 * i] == pattern_byte(previous, i) && in[2 * i + 1] == GUARD);
}

int main(void)
{
    test_start();
    test_return_errors();
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    unsigned char *out[2] = {test_allocate(LARGEST + 8)}, *in[2] = {test_allocate(LARGEST + 8)};
    MPI_Alloc_mem(LARGEST + 8, MPI_INFO_NULL, &out[1]);
    MPI_Alloc_mem(LARGEST + 8, MPI_INFO_NULL, &in[1]);
    for (int s = 0; s < LENGTH_OF(sizes); s++)
        for (int kind = 0; kind < 4; kind++) {
            unsigned char *from = out[kind / 2] + s % 3, *to = in[kind % 2] + s % 5;
            pass_on(from, to, sizes[s], (s + kind) % 2);
            if (s > 0)
                truncate_to(from, to, sizes[s], sizes[kind == 0 ? 0 : s - 1]);
            if (kind % 3 == 0)
                pass_strided(from, to, sizes[s] / 2, kind == 0);
        }
    free(out[0]);
    free(in[0]);
    CHECK_EQUAL(MPI_Free_mem(out[1]), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Free_mem(in[1]), MPI_SUCCESS);
    return test_finish();
}
