# A binary built here gives the same answers under MPICH and Intel MPI, and one built for MPICH runs here.
. "$SOURCE/tests/install/install.bash"
needs_mpich

in_isolation=(unshare -rn sh -c 'ip link set lo up && exec "$@"' sh)
"${in_isolation[@]}" true || skip "running another MPI needs a network namespace"

peers=("$mpich")
[[ ! -e $mpich/../impi/lib/libmpi_abi.so.1 ]] || peers+=("${mpich%/*}/impi")

# same_elsewhere PROGRAM
same_elsewhere() {
    local peer
    expect 0 mpiexec -n 2 "$1"
    mv out ours
    [[ -s ours ]] || fail "$1 printed nothing"
    for peer in "${peers[@]}"; do
        expect 0 env LD_LIBRARY_PATH="$peer/lib" LD_TRACE_LOADED_OBJECTS=1 "$1"
        contains out "libmpi_abi.so.1 => $peer/lib/"
        expect 0 env LD_LIBRARY_PATH="$peer/lib" PATH="$peer/bin:$PATH" UCX_TLS=self,sm FI_PROVIDER=shm \
            I_MPI_ROOT="$peer" I_MPI_FABRICS=shm "${in_isolation[@]}" \
            mpiexec -launcher fork -hosts 127.0.0.1 -n 2 "$1"
        diff ours out || fail "$1 answers otherwise under $peer"
    done
}

expect 0 mpicc "$SOURCE/tests/install/project/sum.c" -o sum
same_elsewhere ./sum

# Another MPI has neither the removed calls nor the markers.
cat >markers.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    MPI_Datatype type;
    MPI_Aint lb, ub;
    MPI_Init(NULL, NULL);
    MPI_Type_struct(3, (int[]){1, 2, 1}, (MPI_Aint[]){-4, 0, 20}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    printf("%ld to %ld\n", lb, ub);
    return MPI_Finalize();
}
END
expect 0 mpicc markers.c -o markers
same_elsewhere ./markers
contains ours '^-4 to 20$'

if has_fortran; then
    expect 0 mpifort "$SOURCE"/tests/fortran/{check.f90,mpif_h.f} -o old
    same_elsewhere ./old
    peers=("$mpich") # Intel MPI 2021.17 does not know the standard's MPI_CHARACTER
    expect 0 mpifort "$SOURCE"/tests/fortran/{check.f90,sections.f90} -o sections
    same_elsewhere ./sections
fi

mkdir theirs
cp "$mpich/include/mpi_abi.h" theirs/mpi.h
expect 0 cc -Itheirs "$SOURCE/tests/install/project/sum.c" -L"$mpich/lib" -lmpi_abi \
    -Wl,--enable-new-dtags,-rpath,"$mpich/lib" -o theirs/sum
LD_LIBRARY_PATH=$BUILD/lib runs_from "$BUILD" theirs/sum
if [[ -e $BUILD/lib/hearth/libredirect.so ]]; then
    expect 0 mpiexec -n 3 theirs/sum
    contains out '^3 ranks sum to 3$'
fi
