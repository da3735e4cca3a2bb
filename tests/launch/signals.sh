# Signals, and that nothing outlives the launcher.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

# Each rank is a wrapper with two children, one of them in a session of its own. All ignore SIGTERM.
cat >family <<'END'
#!/bin/sh
trap '' TERM
echo $PPID >supervisor
sleep 100 &
echo $! >>pids
setsid sh -c 'echo $$ >>pids; exec sleep 100' &
echo $$ >>pids
wait
END
chmod +x family
export HEARTH_GRACE_MILLISECONDS=50

start_family() {
    rm -f pids
    "$@" mpiexec -n 2 ./family 2>err &
    launcher=$!
    eventually has_lines pids 6
}

ends_with() {
    local status=0
    wait "$launcher" 2>/dev/null || status=$?
    [[ $status == "$1" ]] || fail "the launcher gave status $status, not $1: $(cat err)"
    eventually all_in_state '[XZ]' pids
}

for signal in TERM INT HUP KILL; do
    start_family env --default-signal=HUP
    kill -s $signal "$launcher"
    ends_with $((128 + $(kill -l $signal)))
done

start_family
kill -KILL "$(<supervisor)"
ends_with 137
contains err 'killed .*sleep \(pids'

# Where no signal can be queued, any that ends the job is passed on as SIGTERM.
start_family prlimit --sigpending=0
kill -INT "$launcher"
ends_with 143

start_family setsid
has_left_group() { [[ $(cut -d ' ' -f 5 "/proc/$(<supervisor)/stat") != "$launcher" ]]; }
eventually has_left_group
kill -KILL -- "-$launcher"
ends_with 137

start_family nohup >/dev/null
kill -HUP "$launcher"
kill -TSTP "$launcher"
echo "$launcher" >>pids
eventually all_in_state T pids
kill -CONT "$launcher"
eventually all_in_state '[RS]' pids
kill -TERM "$launcher"
ends_with 143

rm pids
refuses 110 'timed out after 0.3 seconds' env MPIEXEC_TIMEOUT=0.3 mpiexec -n 2 ./family
contains err 'killed .*ranks 0-1'
[[ ! -e pids ]] || all_in_state '[XZ]' pids || fail "processes outlived the timeout"

# Ranks can catch what is passed on, and what they then print arrives.
rm -f pids
HEARTH_GRACE_MILLISECONDS=30000 mpiexec -n 2 sh -c 'trap "echo user" USR1; trap "echo saved; exit" TERM
    echo $$ >>pids; while :; do sleep 0.02; done' >out 2>err &
launcher=$!
eventually has_lines pids 2
kill -USR1 "$launcher"
eventually has_lines out 2
kill -TERM "$launcher"
ends_with 143
same out $'user\nuser\nsaved\nsaved'

prints 'alive|alive' mpiexec -n 2 sh -c 'echo alive; exec >&- 2>&-; sleep 0.1'
expect 3 env --ignore-signal=CHLD mpiexec -n 2 sh -c 'exit 3'
prints "$(grep SigBlk /proc/self/status)" mpiexec -n 1 grep SigBlk /proc/self/status
