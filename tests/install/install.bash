# What the installation tests share.
. "$SOURCE/tests/script.bash"

# Where conda-forge's MPICH 5 is, if anywhere; docs/testing.md says how to get it.
mpich=${MPI_PEERS:-$HOME/.cache/mpi-peers}/mpich

needs_mpich() {
    [[ -e $mpich/include/mpi_abi.h ]] || skip "there is no MPICH 5 in $mpich"
}

has_fortran() {
    [[ -e $BUILD/bin/mpifort ]]
}

# Runs a target on what is already built.
make_built() {
    expect 0 make -C "$SOURCE" --old-file=all BUILD="$BUILD" "$@"
}

# runs_from PREFIX PROGRAM: the program finds the library of PREFIX by itself, and sums the ranks.
runs_from() {
    local loaded
    loaded=$(LD_TRACE_LOADED_OBJECTS=1 "$2" | sed -n 's/.*libmpi_abi.so.1 => \(.*\) (0x.*/\1/p')
    [[ $loaded -ef $1/lib/libmpi_abi.so.1 ]] || fail "$2 loads '$loaded'"
    expect 0 "$1/bin/mpiexec" -n 3 "$2"
    contains out '^3 ranks sum to 3$'
}
