# The collectives that move data, under placements on a made-up machine.
. "$SOURCE/tests/mpi/coll/placed.bash"

check_placements moves tree
check_placements moves flat
check moves layered 3 core
check moves layered 18 l3cache
HEARTH_COLL_PIECE=64 check moves layered 9 core
check neighbours flat 17 core
check neighbour_sizes flat 5 core
check irregular auto 17 core
HEARTH_CROSS_COPY=off check irregular auto 17 core
check moves auto 17 package
check series auto 17 package
check series auto 18 core
