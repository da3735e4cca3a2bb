/* A shift around the ring of ranks, and the same with something that is new each time. */
#include "workload.h"

static void shift(char *sent, char *received, long round, MPI_Comm comm)
{
    MPI_Sendrecv(sent, bytes, MPI_BYTE, right, 0, received, bytes, MPI_BYTE, left, 0, comm,
                 MPI_STATUS_IGNORE);
    check_message(received, round, left);
}

static void sendrecv(long round)
{
    write_message(out, round, rank);
    shift(out, in, round, MPI_COMM_WORLD);
}

/* The buffers of all ranks together exceed the caches. */
enum { COLD_BYTES_PER_RANK = 8 << 20, COLD_BYTES_PER_JOB = 48 << 20 };
static int slots;

static int prepare_cold(void)
{
    require(bytes >= 64, "sendrecv_cold needs 64 bytes");
    slots = 2 + (COLD_BYTES_PER_RANK + COLD_BYTES_PER_JOB / ranks) / bytes;
    make_buffers(slots);
    for (int slot = 0; slot < slots; slot++) {
        write_message(message_at(out, slot), slot, rank);
        write_message(message_at(in, slot), -1, rank);
    }
    return 1;
}

/* A message is written a whole turn of the slots before it is sent. */
static void sendrecv_cold(long round)
{
    int slot = (int)(round % slots);
    shift(message_at(out, slot), message_at(in, slot), round, MPI_COMM_WORLD);
    write_message(message_at(out, slot), round + slots, rank);
}

static void alloc_once(long round)
{
    char *sent, *received;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &sent);
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &received);
    write_message(sent, round, rank);
    shift(sent, received, round, MPI_COMM_WORLD);
    MPI_Free_mem(sent);
    MPI_Free_mem(received);
}

static void comm_once(long round)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    write_message(out, round, rank);
    shift(out, in, round, comm);
    MPI_Comm_free(&comm);
}

static void window_once(long round)
{
    MPI_Win window;
    MPI_Win_create(in, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    write_message(out, round, rank);
    MPI_Win_fence(0, window);
    MPI_Put(out, bytes, MPI_BYTE, right, 0, bytes, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    check_message(in, round, left);
}

const struct workload fresh_workloads[] = {
    {"sendrecv", prepare_single, .step = sendrecv},
    {"sendrecv_cold", prepare_cold, .step = sendrecv_cold},
    {"alloc_once", prepare_single, .step = alloc_once},
    {"comm_once", prepare_single, .step = comm_once},
    {"window_once", prepare_single, .step = window_once},
    {0},
};
