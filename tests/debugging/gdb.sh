# The gdb commands of docs/debugging.md.
. "$SOURCE/tests/debugging/debugging.bash"

gdb -batch -ex run true 2>&1 | grep -q 'exited normally' || skip "gdb is not installed, or may not trace here"
build bugs

# A backtrace of the rank that crashes.
batch=(gdb -batch -return-child-result -ex run -ex 'thread apply all bt' --args)
expect 0 mpiexec -n 2 "${batch[@]}" ./bugs none
expect failure mpiexec -n 2 --tag-output "${batch[@]}" ./bugs crash
contains out '^\[1,1\]<stdout>: #[0-9]+ .* in crash \(\) at .*bugs.c'

# One rank under gdb, which reads the launcher's input. The other waits for it, with no alarm.
printf '%s\n' 'break overflow_received' run 'print world_rank' 'shell sleep 3' continue >commands
expect 0 mpiexec --stdin 1 -n 1 ./bugs none : -n 1 gdb -q --args ./bugs overflow_received <commands
contains out '[$]1 = 1$'
contains out 'exited normally'

# Attaching to a rank that waits inside MPI, and letting it go on.
compile waiter <<'EOF'
#include <unistd.h>
int main(void)
{
    test_start();
    if (world_rank == 1) {
        printf("%d\n", getpid());
        fflush(stdout);
    }
    while (world_rank == 0 && access("go", F_OK) != 0)
        usleep(10000);
    int number = world_rank == 0 ? 42 : 0;
    MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_EQUAL(number, 42);
    return test_finish();
}
EOF
timeout 100 mpiexec -n 2 ./waiter >pid &
trap 'touch go; wait' EXIT
eventually test -s pid
shows_call() {
    gdb -batch -p "$(<pid)" -ex 'thread apply all bt' >out 2>&1
    grep -q 'ptrace: Operation not permitted' out && skip "gdb may not attach here"
    grep -q 'MPI_Bcast' out
}
eventually shows_call
contains out 'in main \(\) at waiter.c'
touch go
wait $! || fail "the job did not survive gdb"
