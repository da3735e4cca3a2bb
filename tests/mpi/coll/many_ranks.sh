# Beyond 256 ranks, steps shrink. First on oversubscribed cores, then on a machine with a core for each.
. "$SOURCE/tests/script.bash"

export HEARTH_COLL_SLOTS_AFTER=0
series=$BUILD/tests/mpi/coll/series
HEARTH_CROWDED=yes expect 0 mpiexec -n 259 "$series"

export HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0
export HWLOC_SYNTHETIC='package:3 numa:4 l3:4 core:8 pu:1'
expect 0 mpiexec -n 259 --map-by core --bind-to core "$series"
