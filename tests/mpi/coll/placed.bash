# Runs the algorithms that follow the hardware, on machines that we do not have. Under each
# placement, a test compares every result bit for bit with its one reference.
. "$SOURCE/tests/script.bash"

export HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0
# Domains of unequal sizes, which do not line up with the rank tree.
export HWLOC_SYNTHETIC='package:2 numa:2 l3:2 core:3 pu:1'

# check TEST ALGORITHM RANKS OBJECT: ranks are dealt out to the objects in turn.
check() {
    HEARTH_COLL_ALGORITHM=$2 expect 0 \
        mpiexec -n "$3" --map-by "$4" --bind-to core "$BUILD/tests/mpi/coll/$1"
}

# check_placements TEST ALGORITHM
check_placements() {
    for ranks in 1 2 3 5 8 17; do
        check "$1" "$2" "$ranks" core
    done
    check "$1" "$2" 5 package
    HEARTH_COLL_PIECE=1100 check "$1" "$2" 8 numa
    check "$1" "$2" 17 l3cache
}
