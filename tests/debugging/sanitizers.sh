# With the library built as usual, a program's sanitizers report its mistakes and nothing else.
. "$SOURCE/tests/debugging/debugging.bash"

# uses SANITIZERS: sets the flags, if they work on this machine.
uses() {
    flags=("-fsanitize=$1" -fno-sanitize-recover=all)
    if ! echo 'int main(void) { return 0; }' | mpicc "${flags[@]}" -x c - -o probe || ! ./probe; then
        skip "-fsanitize=$1 does not work here"
    fi
}

# finds MISTAKE PATTERN
finds() {
    expect failure mpiexec -n 2 ./bugs "$1"
    contains err "$2"
    contains err 'bugs\.c:[0-9]'
}

uses address,undefined
for program in paths threads bugs; do
    build "$program" "${flags[@]}"
done
for path in auto syscall pipeline; do
    HEARTH_LARGE_PATH=$path silent mpiexec -n 3 ./paths
done
silent mpiexec -n 2 ./threads
silent mpiexec --check -n 3 ./paths
finds read_freed_buffer 'heap-use-after-free'
finds receive_into_short_buffer 'heap-buffer-overflow'
finds receive_into_short_block 'MPI_Recv reaches beyond the 396 bytes'
finds send_far_beyond_mapping 'READ of size 17592186044416'
finds receive_over_request 'stack-buffer-overflow'
lacks err 'in .*MPI_Wait' "the overflow is reported only after it has happened"
finds leak_buffers 'detected memory leaks'
finds overflow_received 'signed integer overflow'
expect failure mpiexec --check -n 2 ./bugs receive_into_short_buffer
contains err 'heap-buffer-overflow'

build buffers -fsanitize=address -fsanitize-recover=address
going_on=ASAN_OPTIONS=halt_on_error=0:suppress_equal_pcs=0:symbolize=0:print_legend=0:fast_unwind_on_fatal=1
expect 0 env "$going_on" mpiexec -n 2 ./buffers
expect 0 env "$going_on" mpiexec --check -n 2 ./buffers whole

uses thread
export TSAN_OPTIONS=atexit_sleep_ms=0
for program in paths threads bugs; do
    build "$program" "${flags[@]}"
done
for setting in LARGE_PATH=syscall CROSS_COPY=off PROGRESS_THREAD=on THREAD_MODEL=handoff; do
    silent env "HEARTH_$setting" mpiexec -n 2 ./paths
    silent env "HEARTH_$setting" mpiexec -n 2 ./threads
done
finds race_after_call 'data race'
# A fatal error ends the rank in the middle of a call, which must not upset the sanitizer.
expect failure mpiexec -n 2 ./bugs use_bad_rank
contains err MPI_ERR_RANK
lacks err ThreadSanitizer "the sanitizer objects to the exit"
