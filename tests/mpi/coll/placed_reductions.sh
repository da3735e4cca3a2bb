# The reductions, under placements on a made-up machine.
. "$SOURCE/tests/mpi/coll/placed.bash"

check reductions tree 17 core
check reductions tree 17 l3cache
check_placements reductions layered
check reductions doubling 5 core
check reductions auto 17 package

# L3s of four cores give three levels, and the last block of each is short.
HWLOC_SYNTHETIC='package:2 l3:5 core:4 pu:1' check reductions auto 37 core

# One L3 that is too large for a single team.
HWLOC_SYNTHETIC='package:1 l3:1 core:20 pu:1' check reductions auto 19 core
