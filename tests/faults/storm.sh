# Signals without SA_RESTART interrupt the ranks' system calls in every chapter, and then the launcher's.
. "$SOURCE/tests/faults/faults.bash"
compile_from_source tour

pester='
import signal, subprocess, sys, time
launcher = subprocess.Popen(sys.argv[2:])
first, second = (signal.Signals["SIG" + name] for name in sys.argv[1].split(","))
for turn in range(100000):
    if launcher.poll() is not None:
        sys.exit(launcher.returncode)
    if turn < 200:
        launcher.send_signal(first)
        time.sleep(0.0005)
    launcher.send_signal(second)
    time.sleep(0.002)
sys.exit("the job hangs")'

for ((round = 0; round < ${STEPS:-1}; round++)); do
    for setting in HEARTH_LARGE_PATH={syscall,pipeline} HEARTH_CROSS_COPY=0 HEARTH_IO_URING=0 HEARTH_PROGRESS_THREAD=1; do
        prints 'tour complete' env "$setting" mpiexec -n 3 ./tour storm
        same err ''
    done
    prints 'tour complete' ./tour storm
    for signals in TSTP,CONT USR1,USR2; do
        prints 'tour complete' env --ignore-signal=USR1,USR2 python3 -c "$pester" $signals mpiexec -n 3 ./tour storm
    done
done
echo "storms of signals: $((8 * round)) tours complete"
