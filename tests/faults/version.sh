# Shared memory with another version's layout is refused, by whichever way it is reached.
. "$SOURCE/tests/faults/faults.bash"

compile meet <<'END'
#include <unistd.h>

/* The version is the word after the magic number, in every version. */
static void pose_as_another_version(void)
{
    int fd = atoi(strchr(getenv("HEARTH_JOB"), ':') + 1);
    CHECK_EQUAL(pwrite(fd, &(uint32_t){9999}, 4, 8), 4);
}

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    if (!strcmp(argv[1], "inherit") || !strcmp(argv[1], "reopen"))
        pose_as_another_version();
    for (int fd = 3; fd < 100 && !strcmp(argv[1], "reopen"); fd++)
        close(fd);
    test_start();
    if (!strcmp(argv[1], "serve")) {
        pose_as_another_version();
        MPI_Open_port(MPI_INFO_NULL, port);
        printf("%s\n", port);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    } else if (argc > 2) {
        MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    }
    return test_finish();
}
END

refusal='layout version 9999.*same installation'
refuses failure "$refusal" mpiexec -n 2 ./meet inherit
refuses failure "$refusal" mpiexec -n 2 ./meet reopen

mpiexec --timeout 60 -n 1 ./meet serve >port 2>server.err &
server=$!
eventually has_lines port 1
refuses failure "$refusal" hearth status "$server"
refuses failure "$refusal" mpiexec -n 2 ./meet connect "$(<port)"
wait "$server" && fail "the server took a client that had refused it"
contains server.err 'MPI_Comm_accept: .*could not reach the other group'
