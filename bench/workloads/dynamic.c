/* Traffic whose source, size or moment the receiver has to find out. */
#include "workload.h"

enum { PARTNERS = 3, TASKS_PER_WORKER = 8, BUCKETS = 4, POLLS_PER_BUCKET = 64 };

static int prepare_sparse(void)
{
    require(ranks > 1, "sparse_exchange needs 2 ranks");
    return prepare_single();
}

static bool receive_if_any(long round, int tag)
{
    int has_come;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Recv(in, bytes, MPI_BYTE, status.MPI_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_message(in, round, status.MPI_SOURCE);
    return true;
}

/* Only senders know their partners. A rank enters a nonblocking barrier once its synchronous sends
 * are complete, and receives until the barrier is. A neighbour can be one round ahead. */
static void sparse_exchange(long round)
{
    MPI_Request sends[PARTNERS], barrier;
    int tag = (int)(round % 2), received = 0, are_sent = 0, is_over = 0;
    write_message(out, round, rank);
    for (int i = 0; i < PARTNERS; i++) {
        int distance = 1 + (int)((round + 5L * i) % (ranks - 1));
        MPI_Issend(out, bytes, MPI_BYTE, (rank + distance) % ranks, tag, MPI_COMM_WORLD, &sends[i]);
    }
    while (!are_sent) {
        received += receive_if_any(round, tag);
        MPI_Testall(PARTNERS, sends, &are_sent, MPI_STATUSES_IGNORE);
    }
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    while (!is_over) {
        received += receive_if_any(round, tag);
        MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
    }
    require(received == PARTNERS, "a message was lost");
}

static int task_count(void)
{
    return TASKS_PER_WORKER * (ranks - 1);
}

static int prepare_farm(void)
{
    require(ranks > 1, "task_farm needs 2 ranks");
    make_buffers(1);
    return task_count();
}

static int result_bytes(int task)
{
    return bytes - bytes / 8 * (task % 8);
}

/* A number past the last task ends the worker's round. A result's tag is its task. */
static void hand_out_tasks(long round)
{
    int next = 0;
    for (int worker = 1; worker < ranks; worker++, next++)
        MPI_Send(&next, 1, MPI_INT, worker, 0, MPI_COMM_WORLD);
    for (int done = 0; done < task_count(); done++, next++) {
        MPI_Message message;
        MPI_Status status;
        int length;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
        MPI_Get_count(&status, MPI_BYTE, &length);
        require(length == result_bytes(status.MPI_TAG), "a result has the wrong length");
        MPI_Mrecv(in, length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        MPI_Send(&next, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
        require(data_is(in, length, stamp_of(round, status.MPI_TAG)), "a result is wrong");
    }
}

static void do_tasks(long round)
{
    for (;;) {
        int task;
        MPI_Recv(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (task >= task_count())
            return;
        data_write(out, result_bytes(task), stamp_of(round, task));
        MPI_Send(out, result_bytes(task), MPI_BYTE, 0, task, MPI_COMM_WORLD);
    }
}

static void task_farm(long round)
{
    (rank == 0 ? hand_out_tasks : do_tasks)(round);
}

static int prepare_buckets(void)
{
    make_buffers(BUCKETS);
    return BUCKETS;
}

/* As in HPCC's RandomAccess: a rank looks for incoming buckets after each short piece of work,
 * which here is to write a part of its next bucket. Nearly every look finds nothing. */
static void polled_updates(long round)
{
    MPI_Request receives[BUCKETS], sends[BUCKETS];
    int piece = bytes / POLLS_PER_BUCKET, index, has_come;
    for (int i = 0; i < BUCKETS; i++)
        MPI_Irecv(message_at(in, i), bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                  &receives[i]);
    for (int i = 0; i < BUCKETS; i++) {
        for (int poll = 0; poll < POLLS_PER_BUCKET; poll++) {
            data_write(message_at(out, i) + (size_t)poll * piece, piece,
                       stamp_of(round, left * BUCKETS + i) + poll);
            MPI_Testany(BUCKETS, receives, &index, &has_come, MPI_STATUS_IGNORE);
        }
        MPI_Isend(message_at(out, i), bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD, &sends[i]);
    }
    MPI_Waitall(BUCKETS, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(BUCKETS, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < BUCKETS; i++)
        for (int poll = 0; poll < POLLS_PER_BUCKET; poll++)
            require(data_is(message_at(in, i) + (size_t)poll * piece, piece,
                            stamp_of(round, rank * BUCKETS + i) + poll),
                    "a wrong update arrived");
}

const struct workload dynamic_workloads[] = {
    {"sparse_exchange", prepare_sparse, .step = sparse_exchange},
    {"task_farm", prepare_farm, .step = task_farm},
    {"polled_updates", prepare_buckets, .step = polled_updates},
    {0},
};
