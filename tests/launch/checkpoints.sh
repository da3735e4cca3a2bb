# Ranks that catch a signal which the launcher passes on.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"
ulimit -c 0

compile saver -pthread <<'END'
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void note(int number)
{
    caught++;
}

/* usage: saver SIGNAL MANNER. After the signal it saves its work until there is a file `go`. */
int main(int argc, char **argv)
{
    int number = atoi(argv[1]);
    const char *manner = argv[2];
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    test_start();
    if (!strcmp(manner, "sigwait"))
        sigprocmask(SIG_BLOCK, &one, NULL);
    else if (strcmp(manner, "careless") != 0)
        signal(number, note);
    MPI_Barrier(MPI_COMM_WORLD);
    fclose(fopen("running", "w"));
    if (!strcmp(manner, "sigwait"))
        caught = sigwait(&one, &number) == 0;
    while (!caught)
        usleep(1000);
    if (!strcmp(manner, "exit"))
        exit(1);
    if (!strcmp(manner, "crash"))
        raise(SIGSEGV);
    while (access("go", F_OK) != 0)
        usleep(10000);
    if (!strcmp(manner, "alone"))
        return puts("saved alone");
    MPI_Barrier(MPI_COMM_WORLD);
    printf("saved after %d\n", caught);
    return MPI_Finalize();
}
END

start() {
    rm -f running go
    "$@" >out 2>err &
    launcher=$!
    eventually test -e running
}

# ends_with STATUS: long before the minute is over.
ends_with() {
    local status=0 began=$SECONDS
    wait "$launcher" || status=$?
    [[ $status == "$1" ]] || fail "the launcher gave status $status, not $1: $(cat err)"
    ((SECONDS - began < 30)) || fail "the launcher was slow to end: $(cat err)"
}

# Takes longer to save than a process that ignores the signal is given.
saves_slowly() {
    eventually grep -q 'waiting up to 60 seconds for .*; a second signal kills' err
    sleep 0.5
    touch go
    ends_with 143
    LC_ALL=C sort out | paste -sd '|' >sorted
    [[ $(<sorted) == "$1" ]] || fail "the output is '$(<sorted)', not '$1': $(cat err)"
}

# saves TEXT COMMAND...
saves() {
    start "${@:2}"
    kill -TERM "$launcher"
    saves_slowly "$1"
}

both='saved after 1|saved after 1'
saves "$both" mpiexec ./saver 15 handler : ./saver 15 sigwait
echo 'touch "$1$HEARTH_RANK"; exec "$1"' >filter
start mpiexec -n 2 sh -c './saver 15 handler | sh filter sort | sh filter cat; echo the script went on'
for file in {sort,cat}{0,1}; do eventually test -e "$file"; done
kill -TERM "$launcher"
saves_slowly "$both"
saves "copied|copied|$both" mpiexec -n 2 sh -c 'trap "" TERM; ./saver 15 handler; sleep 0.6; echo copied'
saves "$both" mpiexec -n 1 mpiexec -n 2 ./saver 15 handler
saves 'saved alone' mpiexec ./saver 15 alone : ./saver 15 exit

# `timeout` signals its command and then the whole process group, which is one request.
has_witness() { grep -qs "(hearth-witness) . $1 " /proc/[0-9]*/stat; }
start setsid mpiexec -n 2 ./saver 15 handler
eventually has_witness "$launcher"
kill -TERM "$launcher" "-$launcher"
saves_slowly "$both"

start mpiexec -n 2 ./saver 15 handler
kill -TERM "$launcher"
eventually grep -q 'waiting up to' err
kill -TERM "$launcher"
ends_with 143
contains err 'killed ranks 0-1$'

start env HEARTH_GRACE_MILLISECONDS=100 mpiexec -n 2 ./saver 15 handler
kill -TERM "$launcher"
ends_with 143
contains err 'killed ranks 0-1$'

start mpiexec ./saver 15 handler : ./saver 15 crash
kill -TERM "$launcher"
ends_with 143
contains err 'rank 1 was then killed by signal 11'

start mpiexec ./saver 15 handler : ./saver 15 careless
touch go
kill -TERM "$launcher"
ends_with 143
contains err 'none can go on'

start mpiexec -n 2 sh -c 'trap "" TERM; ./saver 15 careless'
kill -TERM "$launcher"
ends_with 143
lacks err 'waiting up to' "ranks that ignore the signal were given time"

cat >blocker.py <<'END'
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, setsigmask=[]), 0)
END
start mpiexec -n 2 python3 blocker.py env --ignore-signal=TERM ./saver 15 careless
kill -TERM "$launcher"
ends_with 143
lacks err 'waiting up to' "a wrapper that blocks the signal was given time"

# Warnings reach the program behind a wrapper, which would die of them.
for name in USR2 ALRM URG XCPU RTMIN RTMIN+1; do
    start mpiexec -n 2 sh -c "./saver $(kill -l $name) handler; true"
    touch go
    kill -s $name "$launcher"
    ends_with 0
    has_lines out 2 || fail "SIG$name did not reach both ranks"
done

# Or the wrapper, if that is what catches them; or a program that has not called MPI_Init.
start mpiexec -n 1 sh -c 'trap "kill -USR2 \$!" USR1; ./saver '"$(kill -l USR2)"' handler & wait; wait'
touch go
kill -USR1 "$launcher"
ends_with 0
same out 'saved after 1'
echo 'trap "echo warned; exit" ALRM; touch running; while :; do sleep 0.02; done' >inner
start mpiexec -n 1 sh -c 'sh inner; true'
kill -ALRM "$launcher"
ends_with 0
same out warned
