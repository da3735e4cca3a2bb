# Where no deadlock can be proved, a job that --check has brought to a halt still says why.
. "$SOURCE/tests/script.bash"

compile unproved -pthread <<'END'
#include <pthread.h>
#include <unistd.h>
static void *idle(void *unused) { for (;;) pause(); return unused; }
int main(int argc, char **argv)
{
    int provided, rank, data = 0;
    bool spawns = argc == 2 && strcmp(argv[1], "spawn") == 0;
    MPI_Init_thread(NULL, NULL, spawns ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_rank(comm, &rank);
    if (spawns)
        MPI_Comm_get_parent(&comm);
    else
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    if (comm == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm, MPI_ERRCODES_IGNORE);
    int other = spawns ? 0 : 1 - rank;
    MPI_Send(&data, 1, MPI_INT, other, 4, comm);
    MPI_Recv(&data, 1, MPI_INT, other, 4, comm, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END

mpiexec --check --timeout 60 -n 2 ./unproved thread 2>thread.err &
jobs=($!)
mpiexec --check --timeout 60 -n 1 ./unproved spawn 2>spawn.err &
jobs+=($!)
trap 'kill "${jobs[@]}"; wait' EXIT

for reason in thread spawn; do
    eventually grep -qE 'note: after 5 s, MPI_Send waits for a receive by .* with tag 4 .* no standard send is buffered' "$reason.err"
done
[[ $(grep -c 'note:' thread.err) == 1 ]] || fail "one note is enough for a job: $(cat thread.err)"
expect 0 mpiexec -n 2 ./unproved thread
expect 0 mpiexec -n 1 ./unproved spawn
