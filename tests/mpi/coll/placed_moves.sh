# The collectives that move data, under placements on a made-up machine.
. "$SOURCE/tests/mpi/coll/placed.bash"

check_placements moves tree
check_placements moves ferried
check moves auto 17 package
check series auto 17 package
check series auto 18 core
