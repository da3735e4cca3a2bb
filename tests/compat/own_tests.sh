# A share of the MPI tests, as programs built for the other ABIs. `make test-drop-in` runs them all.
. "$SOURCE/tests/compat/debian.bash"
cd "$SOURCE" || exit
TEST_JOBS=1 tests/compat/own-tests "$BUILD" tests/mpi/{p2p/{modes,requests},coll/neighbours,object/attributes}.c \
    tests/mpi/{datatype/constructors,rma/epochs,io/representations,tools/events}.c
