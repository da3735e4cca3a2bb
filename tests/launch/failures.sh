# How a job ends when one of its MPI ranks goes wrong.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"
ulimit -c 0

compile faulty <<'END'
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Lives on for longer than a launcher that was ending the job would allow. */
static void outlive(int pid)
{
    while (kill(pid, 0) == 0)
        usleep(1000);
    usleep(400000);
}

/* Rank 1 does what the argument says. */
int main(int argc, char **argv)
{
    int rank, *appnum, found, culprit = getpid();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    printf("rank %d of program %d\n", rank, found ? *appnum : -1);
    MPI_Barrier(MPI_COMM_WORLD);
    const char *deed = rank == 1 ? argv[1] : "";
    if (!strcmp(deed, "abort"))
        MPI_Abort(MPI_COMM_WORLD, atoi(argv[2]));
    if (!strcmp(deed, "crash"))
        raise(SIGKILL);
    if (!strcmp(deed, "exit"))
        exit(atoi(argv[2]));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(&culprit, 1, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_Finalize();
    if (!strcmp(argv[1], "late") && rank != 1) {
        outlive(culprit);
        puts("result");
    }
    return !strcmp(deed, "late") ? 5 : 0;
}
END

prints 'rank 0 of program 0|rank 1 of program 1|rank 2 of program 1' \
    mpiexec -n 1 ./faulty none : -n 2 ./faulty none
same err ''

refuses 7 'rank 1 .*code 7.*MPI_Abort' mpiexec -n 3 ./faulty abort 7
has_lines out 3 || fail "output was lost at an abort: $(cat out)"
refuses 1 'code 256' mpiexec -n 3 ./faulty abort 256
refuses 137 'rank 1 .*signal 9 .SIGKILL' mpiexec -n 3 ./faulty crash
refuses 4 'rank 1 .*status 4 without calling MPI_Finalize' mpiexec -n 3 ./faulty exit 4
refuses 1 'rank 1 .*status 0 without calling MPI_Finalize' mpiexec -n 3 ./faulty exit 0
refuses 5 'rank 1 .*status 5 after MPI_Finalize' mpiexec -n 3 ./faulty late
[[ $(grep -c result out) == 2 ]] || fail "a failure after MPI_Finalize cut the others short"

refuses 1 'rank 2 .*without calling MPI_Init' mpiexec -n 2 ./faulty none : true
# Here the launcher has reaped rank 0 before any rank calls MPI_Init.
refuses 1 'rank 0 .*without calling MPI_Init' mpiexec sh -c 'echo $$ >absent' : \
    sh -c 'until [ -s absent ] && [ ! -e "/proc/$(cat absent)" ]; do sleep 0.02; done; exec ./faulty none'

# Wrappers that hide the status, or live on.
refuses 7 'rank 1 .*code 7' mpiexec -n 3 sh -c './faulty abort 7; true'
refuses 7 'rank 1 .*code 7' mpiexec -n 3 sh -c './faulty abort 7; sleep 100'
refuses 1 "rank 1's program.*without calling MPI_Finalize" mpiexec -n 3 sh -c './faulty crash; sleep 100'
