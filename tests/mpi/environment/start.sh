# How a process becomes a rank, or learns why it cannot.
. "$SOURCE/tests/script.bash"

compile hello <<'END'
int main(int argc, char **argv)
{
    test_start();
    printf("%d of %d\n", world_rank, world_size);
    if (argc > 1 && world_rank == 0)
        CHECK(system(argv[1]) == 0);
    return test_finish();
}
END

expect 0 ./hello
contains out '^0 of 1$'

expect 0 mpiexec -n 2 ./hello './hello && mpiexec -n 3 ./hello'
[[ $(sort out | xargs) == "0 of 1 0 of 2 0 of 3 1 of 2 1 of 3 2 of 3" ]] || fail "a rank's children: $(cat out)"

expect 0 mpiexec -n 2 python3 -c 'import subprocess; subprocess.run("./hello", close_fds=True, check=True)'
contains out '^1 of 2$'

for foreign in PMI_SIZE=2 OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=1; do
    expect failure env "$foreign" ./hello
    contains err "another MPI's launcher"
done
expect 0 env PMI_SIZE=1 PMI_RANK=0 ./hello

expect failure env HEARTH_EAGER_LIMIT=lots ./hello
contains err "HEARTH_EAGER_LIMIT is 'lots'"
expect 0 env HEARTH_EAGER_LIMT=1K mpiexec -n 3 ./hello
[[ $(grep -c 'did you mean HEARTH_EAGER_LIMIT' err) == 1 ]] || fail "one warning was wanted: $(cat err)"

compile wrong <<'END'
int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        test_start();
    if (world_rank == world_size - 1 || argc == 1)
        MPI_Send(&argc, 1, MPI_INT, 7, 0, MPI_COMM_WORLD);
    return test_finish();
}
END
expect failure ./wrong
contains err 'MPI_Send.*before MPI_Init'
expect failure mpiexec -n 3 ./wrong started
contains err 'rank 2.*MPI_Send.*dest is 7'

# A thread that is blocked reading holds its stream's lock.
compile reader -pthread <<'END'
#include <pthread.h>
#include <unistd.h>
static void *read_for_ever(void *stream)
{
    fgetc(stream);
    return NULL;
}
int main(void)
{
    int ends[2];
    pthread_t thread;
    test_start();
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    pthread_create(&thread, NULL, read_for_ever, stream);
    for (; ftrylockfile(stream) == 0; usleep(1000))
        funlockfile(stream);
    fputs("unflushed", fopen("log", "w"));
    MPI_Abort(MPI_COMM_WORLD, 9);
}
END
expect 9 ./reader
contains log unflushed

expect 0 mpiexec -n 200 ./hello
[[ $(sort -u out | wc -l) == 200 ]] || fail "200 ranks printed $(wc -l <out) lines"
