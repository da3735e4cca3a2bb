/* The eager budget is the receiver's: one sender may have all of it, none can take another's share,
 * and messages that nobody can receive any more give theirs back. */
/* ranks: 40 */
#include "observe.h"

enum { BUDGET = 4 << 20, BYTES = 8192, FLOOD = 2 * BUDGET / BYTES, GO = 1 };

static char data[BYTES];
static MPI_Request sends[FLOOD];

static void tell(int rank)
{
    MPI_Ssend(NULL, 0, MPI_BYTE, rank, GO, MPI_COMM_WORLD);
}

static void hear(int rank)
{
    MPI_Recv(NULL, 0, MPI_BYTE, rank, GO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Sends to rank 0 until a message is not eager, and cancels that. Returns how many were. */
static int send_while_eager(MPI_Comm comm)
{
    for (int sent = 0;; sent++) {
        CHECK(sent < FLOOD);
        int64_t before = counter("eager_bytes");
        MPI_Isend(data, BYTES, MPI_BYTE, 0, 0, comm, &sends[sent]);
        bool is_eager = counter("eager_bytes") > before;
        if (!is_eager)
            MPI_Cancel(&sends[sent]);
        MPI_Wait(&sends[sent], MPI_STATUS_IGNORE);
        if (!is_eager)
            return sent;
    }
}

/* Returns, in rank 0, how many there were of everybody's. */
static int receive_all(int sent)
{
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; world_rank == 0 && i < sent; i++)
        MPI_Recv(data, BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    return sent;
}

static void check_fills(int messages, int64_t room)
{
    CHECK(messages <= room / BYTES && messages >= room / BYTES * 9 / 10 - 1);
}

static void test_one_has_all_and_another_its_share(void)
{
    int sent = 0;
    if (world_rank == 1) {
        check_fills(sent = send_while_eager(MPI_COMM_WORLD), BUDGET);
        tell(2);
    } else if (world_rank == 2) {
        hear(1);
        check_fills(sent = send_while_eager(MPI_COMM_WORLD), BUDGET / (world_size - 1));
    }
    receive_all(sent);
}

static void test_many_senders(void)
{
    int all = receive_all(world_rank == 0 ? 0 : send_while_eager(MPI_COMM_WORLD));
    CHECK(all > BUDGET / BYTES && all < 2 * BUDGET / BYTES);
}

/* A synchronous message shows that rank 0 has taken all those before it out of their ring. */
static void test_freed_communicator(bool is_freed_first)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    int sent = 0;
    if (world_rank == 0) {
        if (is_freed_first)
            MPI_Comm_free(&comm);
        tell(1);
        hear(1);
        CHECK_EQUAL(counter("unexpected_queue_depth") > FLOOD / 4, !is_freed_first);
        if (!is_freed_first)
            MPI_Comm_free(&comm);
        CHECK(counter("unexpected_queue_depth") < FLOOD / 4);
        tell(1);
    } else if (world_rank == 1) {
        hear(0);
        MPI_Request hiding;
        for (int i = 0; i < FLOOD / 3; i++) {
            MPI_Send(data, BYTES, MPI_BYTE, 0, 0, comm);
            if (i == FLOOD / 20) /* it stays, amid those that go */
                MPI_Issend(NULL, 0, MPI_BYTE, 0, 0, comm, &hiding);
        }
        tell(0);
        hear(0);
        MPI_Cancel(&hiding);
        MPI_Wait(&hiding, MPI_STATUS_IGNORE);
        check_fills(sent = send_while_eager(MPI_COMM_WORLD), BUDGET);
    }
    if (world_rank != 0)
        MPI_Comm_free(&comm);
    receive_all(sent);
}

/* Its one rank has no other sender in its own job. */
static void be_spawned_receiver(MPI_Comm parent)
{
    int sent;
    MPI_Reduce(NULL, &sent, 1, MPI_INT, MPI_SUM, MPI_ROOT, parent);
    CHECK(sent > BUDGET / BYTES / 2 && sent < 2 * BUDGET / BYTES);
    MPI_Comm_disconnect(&parent);
}

static void test_senders_of_another_job(const char *program)
{
    MPI_Comm child;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child,
                   MPI_ERRCODES_IGNORE);
    int sent = send_while_eager(child);
    MPI_Reduce(&sent, NULL, 1, MPI_INT, MPI_SUM, 0, child);
    MPI_Comm_disconnect(&child);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    CHECK(argc == 1);
    setenv("HEARTH_EAGER_BUDGET", "4194304", true);
    test_start();
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_spawned_receiver(parent);
        return test_finish();
    }
    test_one_has_all_and_another_its_share();
    test_many_senders();
    test_freed_communicator(false);
    test_freed_communicator(true);
    test_senders_of_another_job(argv[0]);
    return test_finish();
}
