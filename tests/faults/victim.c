/* usage: victim BOARD ACTIVITY
 *
 * The job that kills.py attacks. Each process shows its pid and its phase on the board, a file that
 * all of them map. No process exits before kills.py opens the gate, so every kill hits the living.
 * Only the activities that start with "finalize" come as far as the gate. */
#include "check.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 8 << 20, MOST_PROCESSES = 16 };

/* kills.py has these two in the same order. */
enum phase { STARTING, COLLECTIVE, TRANSFER, LOCKING, LOCKED, SPAWNING, JOINED, ENDING, ENDED };
static struct {
    atomic_int gate_is_open, process_count;
    struct {
        atomic_int pid, phase;
    } processes[MOST_PROCESSES];
} * board;

static int own_slot;
static char sent[LARGE], received[LARGE];

static void enter(enum phase phase)
{
    atomic_store(&board->processes[own_slot].phase, phase);
}

static void join_board(const char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(board != MAP_FAILED);
    own_slot = atomic_fetch_add(&board->process_count, 1);
    CHECK(own_slot < MOST_PROCESSES);
    atomic_store(&board->processes[own_slot].pid, getpid());
}

/* New communicators take and return shared memory, so a kill may also find the heap's lock held. */
static _Noreturn void repeat_collectives(MPI_Comm among, enum phase phase)
{
    enter(phase);
    for (;;) {
        MPI_Comm comm;
        MPI_Comm_dup(among, &comm);
        for (int bytes = 1; bytes < LARGE; bytes *= 64)
            MPI_Allreduce(sent, received, bytes, MPI_INT8_T, MPI_SUM, comm);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
}

static _Noreturn void repeat_transfers(void)
{
    enter(TRANSFER);
    for (;;)
        MPI_Sendrecv(sent, LARGE, MPI_BYTE, (world_rank + 1) % world_size, 0, received, LARGE,
                     MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static _Noreturn void repeat_locking(void)
{
    MPI_Win window;
    MPI_Win_create(received, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (;;) {
        enter(LOCKING);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(sent, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, window);
        MPI_Win_flush(0, window);
        enter(LOCKED);
        MPI_Accumulate(sent, LARGE, MPI_INT8_T, 0, 0, LARGE, MPI_INT8_T, MPI_SUM, window);
        MPI_Win_unlock(0, window);
    }
}

static MPI_Comm meet_other_job(char **argv)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    enter(SPAWNING);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    return other;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    const char *activity = argv[2];
    join_board(argv[1]);
    test_start();
    if (!strcmp(activity, "collectives"))
        repeat_collectives(MPI_COMM_WORLD, COLLECTIVE);
    if (!strcmp(activity, "transfers"))
        repeat_transfers();
    if (!strcmp(activity, "locks"))
        repeat_locking();
    if (!strcmp(activity, "spawn"))
        repeat_collectives(meet_other_job(argv), JOINED);
    if (!strcmp(activity, "finalize-joined"))
        meet_other_job(argv);
    enter(ENDING);
    usleep(2000 * world_rank); /* the first ranks wait for the last in MPI_Finalize */
    test_finish();
    enter(ENDED);
    while (!atomic_load(&board->gate_is_open))
        usleep(2000);
    return 0;
}
