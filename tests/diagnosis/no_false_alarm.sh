# Jobs that wait long for a good reason are left alone, and can be asked what they are doing.
. "$SOURCE/tests/script.bash"

compile slow <<'END'
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#define IS(name) (strcmp(argv[1], name) == 0)
static void *send_when_released(void *unused)
{
    while (access("release", F_OK) != 0)
        usleep(10000);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return unused;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    CHECK(argc == 2);
    test_start_threads(IS("thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (world_rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (IS("thread"))
        pthread_create(&thread, NULL, send_when_released, NULL);
    else if (IS("sleep"))
        send_when_released(NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    return test_finish();
}
END

timeout 60 mpiexec -n 2 ./slow thread &
threaded=$!
mpiexec --timeout 60 -n 2 ./slow sleep &
sleeping=$!
HEARTH_DETECT_DEADLOCK=off timeout 60 mpiexec --timeout 4 -n 2 ./slow never 2>timed_out
[[ $? == 110 ]] || fail "with detection off the job should time out: $(cat timed_out)"
contains timed_out 'rank 0: MPI_Recv waits for a message from rank 1'

expect 0 hearth status "$sleeping"
contains out 'rank 0: MPI_Recv waits for a message from rank 1'
contains out 'rank 1: (asleep outside MPI|running)'
expect 1 hearth status $$
expect 2 hearth status nonsense

touch release
wait "$threaded" || fail "a job with a thread that could still send was ended"
wait "$sleeping" || fail "a job with a sleeping rank was ended"
