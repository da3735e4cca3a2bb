/* Point-to-point workloads. In pingpong and stream, rank 2i talks to rank 2i + 1. */
#include "workload.h"

static int prepare_pingpong(void)
{
    require(ranks % 2 == 0, "pingpong needs an even number of ranks");
    make_buffers(1);
    return 2;
}

static void transfer(int sender, long round)
{
    if (rank == sender) {
        write_message(out, round, rank);
        MPI_Send(out, bytes, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(in, bytes, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check_message(in, round, sender);
    }
}

static void pingpong(long round)
{
    transfer(rank & ~1, round);
    transfer(rank | 1, round);
}

static int prepare_stream(void)
{
    require(ranks % 2 == 0, "stream needs an even number of ranks");
    make_buffers(messages_in_flight(bytes));
    return messages_in_flight(bytes);
}

static void send_burst(long round, int count)
{
    MPI_Request requests[MOST_IN_FLIGHT];
    for (int i = 0; i < count; i++) {
        write_message(message_at(out, i), round, i);
        MPI_Isend(message_at(out, i), bytes, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, rank + 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void receive_burst(long round, int count)
{
    MPI_Request requests[MOST_IN_FLIGHT];
    for (int i = 0; i < count; i++)
        MPI_Irecv(message_at(in, i), bytes, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        check_message(message_at(in, i), round, i);
    MPI_Send(NULL, 0, MPI_BYTE, rank - 1, 1, MPI_COMM_WORLD);
}

static void stream(long round)
{
    (rank % 2 ? receive_burst : send_burst)(round, messages_in_flight(bytes));
}

static int prepare_halo(void)
{
    make_buffers(2);
    return 1;
}

/* Sends `out` to the left and the data at `second` bytes after it to the right. */
static void exchange(int count, MPI_Datatype type, size_t second)
{
    MPI_Request requests[4];
    MPI_Irecv(in, count, type, right, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in + second, count, type, left, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, count, type, left, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out + second, count, type, right, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void halo(long round)
{
    write_message(out, round, rank);
    write_message(out + bytes, round, ranks + rank);
    exchange(bytes, MPI_BYTE, bytes);
    check_message(in, round, right);
    check_message(in + bytes, round, ranks + left);
}

/* The halos are the first and last columns of a matrix. */
enum { COLUMNS = 8 };
static MPI_Datatype column;

static int prepare_columns(void)
{
    make_buffers(COLUMNS);
    MPI_Type_vector(bytes / (int)sizeof(uint64_t), 1, COLUMNS, MPI_UINT64_T, &column);
    MPI_Type_commit(&column);
    return 1;
}

static void halo_columns(long round)
{
    uint64_t(*sent)[COLUMNS] = (void *)out, (*received)[COLUMNS] = (void *)in, difference = 0;
    size_t rows = bytes / sizeof(uint64_t);
    for (size_t row = 0; row < rows; row++) {
        sent[row][0] = stamp_of(round, rank) + row;
        sent[row][COLUMNS - 1] = stamp_of(round, rank) - row;
    }
    exchange(1, column, (COLUMNS - 1) * sizeof(uint64_t));
    for (size_t row = 0; row < rows; row++) {
        difference |= received[row][0] ^ (stamp_of(round, right) + row);
        difference |= received[row][COLUMNS - 1] ^ (stamp_of(round, left) - row);
    }
    require(difference == 0, "a wrong column arrived");
}

static void free_column(void)
{
    MPI_Type_free(&column);
}

const struct workload message_workloads[] = {
    {"pingpong", prepare_pingpong, .step = pingpong},
    {"stream", prepare_stream, .step = stream},
    {"halo", prepare_halo, .step = halo},
    {"halo_columns", prepare_columns, .step = halo_columns, .finish = free_column},
    {0},
};
