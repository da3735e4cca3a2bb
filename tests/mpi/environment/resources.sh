# A waiting rank sleeps, shared memory is not in /dev/shm, limits give clear errors, and nothing leaks.
. "$SOURCE/tests/script.bash"

cat >source <<'END'
#include <unistd.h>
int main(void)
{
    int pid = getpid(), sum;
    test_start();
    if (world_rank == 0) {
        FILE *file = fopen("pid", "w");
        fprintf(file, "%d\n", pid);
        fclose(file);
    }
    while (world_rank == 1 && access("go", F_OK) != 0)
        usleep(1000);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, world_size);
    return test_finish();
}
END
compile sum <source

# Only a sleep counts as a voluntary switch; spinning and yielding do not.
has_napped() {
    [[ -s pid ]] && (($(awk '/^voluntary_ctxt/ {print $2}' "/proc/$(<pid)/status") >= 5))
}
timeout 60 mpiexec -n 2 ./sum &
eventually has_napped
lacks "/proc/$(<pid)/maps" /dev/shm "a rank maps a file in /dev/shm"
touch go
wait $! || fail "the job failed"

expect failure bash -c 'ulimit -f 100; mpiexec -n 2 ./sum'
contains err 'ulimit -f'
expect 0 bash -c 'ulimit -f 20000; mpiexec -n 3 ./sum'

{ echo 'int main(void) { return 0; }' | cc -fsanitize=address -x c - -o probe && ./probe; } ||
    skip "the check for leaks needs AddressSanitizer"
compile checked -fsanitize=address <source
expect 0 mpiexec -n 3 ./checked
