# The reductions, under placements on a made-up machine.
. "$SOURCE/tests/mpi/coll/placed.bash"

check_placements reductions tree
check_placements reductions layered
check reductions auto 17 package

# One L3 that is too large for a single team.
HWLOC_SYNTHETIC='package:1 l3:1 core:20 pu:1' check reductions auto 19 core
