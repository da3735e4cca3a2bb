# Compiling against Debian's MPICH and Open MPI, for the tests that need a real foreign program.
. "$SOURCE/tests/script.bash"

[[ -e $BUILD/lib/hearth/libredirect.so ]] || skip "built with DROP_IN=no"
for needed in mpicc.mpich mpicc.openmpi; do
    command -v "$needed" >/dev/null || skip "needs libmpich-dev and libopenmpi-dev"
done

# build_for ABI WRAPPER ARGUMENT...: runs that MPI's compiler wrapper, for a program that binds
# every symbol at its start, as distributions' programs do.
build_for() {
    local abi=$1 wrapper=$2
    shift 2
    "$wrapper.$abi" -w -D_GNU_SOURCE -I"$SOURCE/tests/mpi" "$@" -Wl,-z,now
}
