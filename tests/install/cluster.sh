# A binary built here gives the same answers under MPICH, and one built there runs here.
. "$SOURCE/tests/install/install.bash"
needs_mpich

# same_under_mpich PROGRAM
same_under_mpich() {
    expect 0 mpiexec -n 2 "$1"
    mv out ours
    [[ -s ours ]] || fail "$1 printed nothing"
    expect 0 env LD_LIBRARY_PATH="$mpich/lib" LD_TRACE_LOADED_OBJECTS=1 "$1"
    contains out "libmpi_abi.so.1 => $mpich/lib/"
    expect 0 env LD_LIBRARY_PATH="$mpich/lib" UCX_TLS=self,sm FI_PROVIDER=shm \
        "$mpich/bin/mpiexec" -launcher fork -hosts 127.0.0.1 -n 2 "$1"
    diff ours out || fail "$1 answers otherwise under MPICH"
}

expect 0 mpicc "$SOURCE/tests/install/project/sum.c" -o sum
same_under_mpich ./sum

if has_fortran; then
    for program in mpif_h.f sections.f90; do
        expect 0 mpifort "$SOURCE"/tests/fortran/{check.f90,"$program"} -o fortran
        same_under_mpich ./fortran
    done
fi

mkdir theirs
cp "$mpich/include/mpi_abi.h" theirs/mpi.h
expect 0 cc -Itheirs "$SOURCE/tests/install/project/sum.c" -L"$mpich/lib" -lmpi_abi \
    -Wl,--enable-new-dtags,-rpath,"$mpich/lib" -o theirs/sum
LD_LIBRARY_PATH=$BUILD/lib runs_from "$BUILD" theirs/sum
