# What the ranks leave running: waited for, left alone, or ended and named.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

compile sum <<'END'
#include <unistd.h>

/* Waits for the process in the second argument to go, and returns the first. */
int main(int argc, char **argv)
{
    int one = 1, sum;
    test_start();
    fclose(fopen("joined", "w"));
    while (argc > 2 && access(argv[2], F_OK) == 0)
        usleep(10000);
    usleep(argc > 2 ? 500000 : 0);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    usleep(argc > 2 ? 200000 : 0);
    printf("sum %d\n", sum);
    return argc > 1 ? atoi(argv[1]) : 0;
}
END
cat >await <<'END'
#!/bin/sh
for _ in $(seq 1500); do [ -e "$1" ] && exit; sleep 0.02; done
END
chmod +x await

# A filter is waited for wherever the job's output goes, and after a while the launcher says so.
filtered='exec ./sum > >(sort | { ./await go; cat >>"$0"; })'
mpiexec -n 2 bash -c "$filtered" relayed 2>relayed.err &
launchers=($!)
mpiexec -n 1 bash -c "$filtered" direct 2>direct.err &
launchers+=($!)
mpiexec -n 2 --output-filename log bash -c "$filtered" filed 2>filed.err &
launchers+=($!)
mpiexec -n 2 sh -c '(./await go; ./sum) >>late 2>&1 &' 2>late.err &
launchers+=($!)
for name in relayed direct filed late; do
    eventually grep -qs 'waiting for .*await (pid' $name.err
done
touch go
for launcher in "${launchers[@]}"; do
    wait "$launcher" || fail "a job with leftovers failed: $(cat ./*.err)"
done
for name in relayed filed late; do same $name $'sum 2\nsum 2'; done
same direct 'sum 1'
contains late.err 'may yet call MPI_Init'

# A wrapper that exits before its program's MPI_Init, or after it. The program's status is the rank's.
prints 'sum 2|sum 2' mpiexec -n 2 sh -c './sum 0 /proc/$$ &'
# Wrappers that exit one after another, some of them during a census.
expect 0 mpiexec -n 32 sh -c 'sleep 0.0$((HEARTH_RANK * 3)); (sleep 0.3; ./sum) &'
has_lines out 32 || fail "some backgrounded ranks were lost: $(cat err)"
rm joined
prints 'sum 2|sum 2' mpiexec -n 2 sh -c './sum 0 /proc/$$ & ./await joined'
prints 'sum 2|sum 2' mpiexec ./sum : sh -c 'setsid sh -c "sleep 1.2; exec ./sum" &'
refuses 5 'status 5 after MPI_Finalize' mpiexec -n 2 sh -c 'setsid ./sum 5 /proc/$$ >/dev/null 2>&1 &'
refuses 1 'rank 1 .*without calling MPI_Init' mpiexec ./sum : sh -c 'sleep 0.2 &'

# stays_behind COMMAND...: the job succeeds in silence, and its helper then lives to do its work.
stays_behind() {
    export ROUND=$((${ROUND-0} + 1))
    expect 0 "$@"
    same err ''
    [[ ! -e stored$ROUND ]] || fail "the launcher waited for a detached process"
    touch "go$ROUND"
    eventually test -e "stored$ROUND"
}
helper='sh -c "./await go$ROUND; touch stored$ROUND" >/dev/null 2>&1 &'
stays_behind mpiexec -n 2 sh -c "./sum; $helper"
stays_behind mpiexec -n 2 sh -c "setsid $helper"
stays_behind sh -c 'exec "$@" >/dev/null' - mpiexec -n 1 sh -c "./sum; $helper"

# A job of a rank's own is waited for, wherever its output goes.
expect 0 mpiexec -n 1 sh -c './sum
    mpiexec -n 1 sh -c "touch started; while [ -e /proc/$$ ]; do sleep 0.02; done; sleep 0.3; echo inner" >own 2>&1 &
    ./await started'
same own inner

# A job that fails, in whatever way, leaves nothing and says what it ended.
daemon='setsid sleep 100 >/dev/null 2>&1 & echo $! >pids; until grep -q sleep /proc/$!/comm; do sleep 0.02; done'
for ending in 'exit 3' './sum 3'; do
    refuses 3 'SIGTERM to sleep \(pid [0-9]+\)' mpiexec -n 1 sh -c "$daemon; $ending"
    all_in_state '[XZ]' pids || fail "a daemon outlived a job that ended with $ending"
done
refuses 3 'SIGTERM to ranks 0-1,3$' mpiexec -n 2 sleep 100 : sh -c './await last; exit 3' : \
    sh -c 'touch last; exec sleep 100'
refuses 110 'SIGTERM to sleep' mpiexec --timeout 1 -n 2 sh -c 'sleep 100 &'
mpiexec sh -c "$daemon; exec yes" : true 2>err | head -n 1 >out
[[ $(<err) == "mpiexec: sent SIGTERM to sleep (pid $(<pids))" ]] || fail "after the reader left: $(<err)"
