# The hierarchy on machines that we do not have. Under each placement, the test of reductions
# compares every result bit for bit with its one reference.
. "$SOURCE/tests/script.bash"

export HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 HEARTH_COLL_ALGORITHM=tree
reductions=$BUILD/tests/mpi/coll/reductions

export HWLOC_SYNTHETIC='package:2 numa:2 l3:2 core:3 pu:1'
for object in core l3cache package; do
    expect 0 mpiexec -n 13 --map-by "$object" --bind-to core "$reductions"
done

# One L3 that is too large for a single team, with the algorithms that the table selects.
export HWLOC_SYNTHETIC='package:1 l3:1 core:20 pu:1'
expect 0 env -u HEARTH_COLL_ALGORITHM mpiexec -n 19 --map-by core --bind-to core "$reductions"
