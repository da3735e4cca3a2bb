/* A rank's children leave it and its job unharmed: those that exit, clean up, crash or run on, and
 * commands that start jobs of their own. */
/* ranks: 0 3 */
/* settings: HEARTH_PROGRESS_THREAD=1 HEARTH_CROSS_COPY=0 */
#include "check.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20, UNEXPECTED = 5 };

static char *shared, received[BYTES];
static MPI_Comm comm;
static MPI_Request receives[40];

/* What destructors and exit handlers do, which a forked child inherits. */
static void clean_up(void)
{
    MPI_Comm_free(&comm);
    MPI_Free_mem(shared);
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
}

static void exit_at_once(void)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    _exit(rank != world_rank);
}

static void exit_after_cleaning_up(void)
{
    clean_up();
    _exit(0);
}

static void exit_after_freeing_receives(void)
{
    for (int i = 0; i < LENGTH_OF(receives); i++)
        MPI_Request_free(&receives[i]);
    _exit(0);
}

static void crash(void)
{
    raise(SIGKILL);
}

static void fork_and_expect(void (*deed)(void), int wanted_status)
{
    int status = -1, pid = fork();
    if (pid == 0)
        deed();
    CHECK_EQUAL(waitpid(pid, &status, 0), pid);
    CHECK_EQUAL(status, wanted_status);
}

static void fork_children(void)
{
    fork_and_expect(exit_at_once, 0);
    for (int i = 0; i <= world_size; i++)
        fork_and_expect(exit_after_cleaning_up, 0);
    fork_and_expect(crash, SIGKILL);
}

static void fork_with_messages_in_their_ring(void)
{
    for (int i = 0; i < LENGTH_OF(receives); i++) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &receives[i]);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    }
    fork_and_expect(exit_after_freeing_receives, 0);
    MPI_Waitall(LENGTH_OF(receives), receives, MPI_STATUSES_IGNORE);
}

/* It lives until the rank has exited. */
static void fork_one_that_runs_on(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], received, 1));
    }
}

static void count_lines(const char *launcher, const char *program, int wanted)
{
    char command[4200], line[32];
    snprintf(command, sizeof command, "%s '%s' child", launcher, program);
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    int lines = 0;
    for (; fgets(line, sizeof line, output); lines++)
        CHECK_EQUAL(strtol(line, NULL, 10), wanted);
    CHECK_EQUAL(pclose(output), 0);
    CHECK_EQUAL(lines, wanted);
}

static void run_commands(const char *program)
{
    CHECK_EQUAL(system("exit 3"), 3 << 8); // NOLINT(cert-env33-c)
    count_lines("", program, 1);
    count_lines("mpiexec -n 2", program, 2);
}

/* They lie in shared memory, where a child that frees the communicator must leave them. */
static void keep_unexpected_messages(void)
{
    for (int i = 0; i < UNEXPECTED; i++)
        MPI_Send(shared + i, 8, MPI_BYTE, world_rank, 1 + i, comm);
    MPI_Probe(world_rank, UNEXPECTED, comm, MPI_STATUS_IGNORE);
}

static void receive_unexpected_messages(void)
{
    for (int i = UNEXPECTED; i-- > 0;) {
        MPI_Recv(received, 8, MPI_BYTE, world_rank, 1 + i, comm, MPI_STATUS_IGNORE);
        CHECK(memcmp(received, shared + i, 8) == 0);
    }
}

static void check_collectives(void)
{
    for (int bytes = 1; bytes <= BYTES; bytes *= 32) {
        memset(received, 1, bytes);
        MPI_Allreduce(MPI_IN_PLACE, received, bytes, MPI_INT8_T, MPI_SUM, comm);
        CHECK(received[0] == world_size && !memcmp(received, received + 1, bytes - 1));
    }
}

int main(int argc, char **argv)
{
    test_start();
    if (argc > 1) {
        printf("%d\n", world_size);
        return test_finish();
    }
    fork_with_messages_in_their_ring();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &shared);
    pattern_fill(shared, BYTES, world_rank);
    for (int i = 0; i < 20; i++)
        check_collectives();

    /* The children come and go in the middle of a transfer. */
    MPI_Request requests[2];
    int previous = (world_rank + world_size - 1) % world_size;
    MPI_Isend(shared, BYTES, MPI_BYTE, (world_rank + 1) % world_size, 0, comm, &requests[0]);
    keep_unexpected_messages();
    fork_children();
    receive_unexpected_messages();
    MPI_Irecv(received, BYTES, MPI_BYTE, previous, 0, comm, &requests[1]);
    fork_one_that_runs_on();
    run_commands(argv[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(received, BYTES, previous));
    check_collectives();
    clean_up();
    return 0;
}
