/* What a spawned job may do late: abort once disconnected, start jobs of its own, and receive from
 * a parent that is already finalising. */
/* ranks: 0 2 */
#include "check.h"

#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20 };

static char *program, message[BYTES];

static MPI_Comm spawn_as(char *role)
{
    MPI_Comm child;
    MPI_Comm_spawn(program, (char *[]){role, NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child,
                   MPI_ERRCODES_IGNORE);
    return child;
}

/* Returns the command's wait status. */
static int run(char *const *command, char *const *environment)
{
    int status = -1, pid = fork();
    if (pid == 0) {
        execvpe(command[0], command, environment);
        _exit(127);
    }
    waitpid(pid, &status, 0);
    return status;
}

/* Python, for one, hands its children a copy of the environment that it made before MPI_Init. */
static char **copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return memcpy(test_allocate((count + 1) * sizeof *environ), environ, count * sizeof *environ);
}

static void be_child(const char *role, char *const *first_environment)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    CHECK_EQUAL(parent == MPI_COMM_NULL, !strcmp(role, "unrelated"));
    if (!strcmp(role, "aborting")) {
        MPI_Comm_disconnect(&parent);
        MPI_Abort(MPI_COMM_WORLD, 3);
    } else if (!strcmp(role, "starting")) {
        CHECK_EQUAL(run((char *[]){program, "unrelated", NULL}, first_environment), 0);
        CHECK_EQUAL(
            run((char *[]){"mpiexec", "-n", "2", program, "unrelated", NULL}, first_environment),
            0);
    } else if (!strcmp(role, "receiving")) {
        usleep(50000);
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, parent, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(message, BYTES, 1));
    }
}

/* The children that stay connected pass a failure on to this process's exit status. */
static void be_parent(void)
{
    MPI_Comm child = spawn_as("aborting");
    MPI_Comm_disconnect(&child);
    spawn_as("starting");
    child = spawn_as("receiving");
    if (world_rank == 0) {
        MPI_Request request;
        pattern_fill(message, BYTES, 1);
        MPI_Isend(message, BYTES, MPI_BYTE, 0, 0, child, &request);
        MPI_Request_free(&request);
    }
}

int main(int argc, char **argv)
{
    char **first_environment = copy_environment();
    program = argv[0];
    test_start();
    if (argc > 1)
        be_child(argv[1], first_environment);
    else
        be_parent();
    free(first_environment);
    test_finish();
    memset(message, 0, BYTES);
    return 0;
}
