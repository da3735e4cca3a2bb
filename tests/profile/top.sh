# hearth top looks into a job that was started without --profile.
. "$SOURCE/tests/profile/profile.bash"

compile busy <<'END'
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, stops = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(&stops, 1, MPI_INT, 2, 1, MPI_COMM_WORLD);
    while (rank < 2 && !stops) {
        stops = rank == 0 && access("stop", F_OK) == 0;
        if (rank == 1)
            MPI_Recv(&stops, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Ssend(&stops, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        usleep(1000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2)
        MPI_Recv(&stops, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END

mpiexec --timeout 60 -n 3 ./busy &
job=$!
shows_all() {
    hearth top $job --count 1 --interval 0.3 >out 2>err &&
        grep -qE '^ +0 .*% +[1-9][0-9]* +[1-9][0-9]* +[0-9.]+ (Ki)?B' out &&
        grep -qE '^ +2 +[0-9]+ +[0-9]+ +MPI_Barrier +[1-9][0-9]+% .* 0 B +[01] +1$' out
}
eventually shows_all
touch stop
wait $job || fail "the job did not end well"

refuses failure 'no such Hearth job' hearth top $$
refuses 2 "cannot use '0'" hearth top --interval 0
