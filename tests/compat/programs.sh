# C, Fortran and C++ programs built with Debian's MPICH and Open MPI run on Hearth.
. "$SOURCE/tests/compat/debian.bash"
here=$SOURCE/tests/compat

runs() {
    build_for "$@" -o program || fail "cannot build: $*"
    expect 0 mpiexec -n 3 ./program
}

for abi in mpich openmpi; do
    runs $abi mpicc "$here/translation.c"
    runs $abi mpicxx "$here/bindings.cpp"
    expect 0 mpiexec --check -n 3 ./program
    for binding in 77 90 8; do
        runs $abi mpifort -fallow-argument-mismatch -DBINDING=$binding "$here/bindings.F90"
    done
done

# Without position-independent code the predefined objects lie at small addresses.
runs openmpi mpicc -no-pie -fno-pie "$here/translation.c"

# C++ that only includes mpi.h needs no library of Open MPI's.
printf '#include <mpi.h>\nint main() { return MPI_Init(0, 0) + MPI_Finalize(); }\n' >plain.cpp
runs openmpi mpicxx plain.cpp
expect 0 hearth exec ldd ./program
contains out "$BUILD/lib/hearth/openmpi/libmpi_cxx.so.40"
