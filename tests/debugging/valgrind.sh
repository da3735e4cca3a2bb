# Memcheck is silent about a correct program, and still finds the mistakes of a wrong one.
. "$SOURCE/tests/debugging/debugging.bash"

memcheck=(valgrind -q --error-exitcode=9 --leak-check=full)
"${memcheck[@]}" true || skip "valgrind is not installed, or does not work here"
build paths
build bugs
# Old versions cannot read the debug information of some compilers.
valgrind --tool=none ./bugs none 2>&1 | grep -q 'debuginfo reader' && skip "valgrind cannot read this build"

HEARTH_COLL_SLOTS_AFTER=0 silent mpiexec -n 3 "${memcheck[@]}" ./paths
# Beside a rank that is not under Valgrind, and that would rather use CMA.
HEARTH_COLL_SLOTS_AFTER=0 HEARTH_CROWDED=no HEARTH_LARGE_PATH=syscall silent mpiexec -n 1 "${memcheck[@]}" ./paths : -n 1 ./paths

build leftovers
HEARTH_COLL_SLOTS_AFTER=0 silent mpiexec -n 3 "${memcheck[@]}" ./leftovers

# finds MISTAKE PATTERN
finds() {
    expect 9 mpiexec -n 1 ./bugs "$1" : -n 1 "${memcheck[@]}" '--log-file=log.%q{HEARTH_RANK}' ./bugs "$1"
    contains log.1 "$2"
    contains log.1 "$1 \(bugs.c:"
}
finds read_beyond_message 'depends on uninitialised value'
finds receive_into_short_buffer 'Invalid write'
finds receive_into_short_block 'Unaddressable byte'
finds leak_buffers 'definitely lost'

build buffers
expect 0 mpiexec -n 2 valgrind -q --error-limit=no ./buffers
contains err 'Unaddressable byte.* found during client check request'
