# What the wrappers build for MPICH and Open MPI runs on Hearth, and on that MPI itself.
. "$SOURCE/tests/compat/debian.bash"
here=$SOURCE/tests/compat

# runs_on_both ABI WRAPPER ARGUMENT...
runs_on_both() {
    expect 0 "${@:2}" -I"$SOURCE/tests/mpi" -Wl,-z,now -o program --abi="$1"
    expect 0 mpiexec -n 3 ./program
    on_own_mpi "$1" ./program
}

# C++ symbols hold the types' names.
cat >types.cpp <<'END'
#include <mpi.h>
void takes(MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_File, MPI_Group, MPI_Info, MPI_Message, MPI_Op, MPI_Request,
           MPI_Win, MPI_Status, MPI_Aint, MPI_Offset, MPI_Count, MPI_Fint, MPI_T_enum, MPI_T_cvar_handle,
           MPI_T_pvar_handle, MPI_T_pvar_session, char (*)[sizeof(MPI_Status)][alignof(MPI_Status)]) {}
END

cat >ranks.f90 <<'END'
integer function ranks()
    use mpi_f08
    call MPI_Allreduce(1, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
end
END
cat >count.f90 <<'END'
use mpi
integer, external :: ranks
call MPI_Init(ierror)
call MPI_Comm_size(MPI_COMM_WORLD, n, ierror)
if (ranks() /= n) error stop
call MPI_Finalize(ierror)
end
END
echo '#include <mpi.h>
int ranks_(void), size;
int main(void) { return MPI_Init(0, 0) || MPI_Comm_size(MPI_COMM_WORLD, &size) || ranks_() != size || MPI_Finalize(); }' >ranks.c

expect 0 mpicc -I"$SOURCE/tests/mpi" "$here/habits.c" -o program
expect 0 mpiexec -n 3 ./program

echo slip >no-slips
declare -A findings=(
    [mpich]='Comm_split:a.negative Bcast:a.null Allreduce:an.operation Reduce_local:an.operation'
    [openmpi]='Allreduce:an.operation Accumulate:an.operation Reduce_local:the.same Allreduce:the.same
        Allgather:the.same Gather:the.same Scatter:the.same Scan:the.same Alltoall:the.same Alltoallv:the.same')

for abi in mpich openmpi; do
    runs_on_both $abi mpicc "$here/habits.c"
    expect 1 mpiexec --check=continue -n 3 ./program
    for finding in ${findings[$abi]}; do contains err "rank .: MPI_${finding/:/ has }"; done
    expect 0 mpiexec --suppressions no-slips -n 3 ./program
    if [[ -e $BUILD/bin/mpifort ]]; then
        for binding in 77 90 8; do
            runs_on_both $abi mpifort -fallow-argument-mismatch -DBINDING=$binding "$here/bindings.F90"
        done
        expect 0 mpifort --abi=$abi -c "$SOURCE/tests/fortran/extensions.f90"
        # A C program gets Hearth's bindings for its Fortran library, also without mpiexec.
        build_for $abi mpifort -shared -fPIC ranks.f90 -Wl,--no-as-needed -o libranks.so
        expect 0 mpicc --abi=$abi ranks.c -L. -lranks -Wl,-rpath,"$PWD" -o program
        lacks err . "a warning"
        expect 0 ./program
        expect 0 ldd program
        lacks out 'libmpi.* => (/usr)?/lib/' "the other MPI is loaded"
        on_own_mpi $abi ./program
        # In this mix the other MPI's own library would get every call.
        expect 0 mpifort count.f90 -L. -lranks -Wl,-rpath,"$PWD" -o program
        expect 1 ./program
        contains err "at start: .*libranks.so was built for .* ./program for the standard ABI.*--abi=$abi"
        expect 1 mpiexec -n 2 ./program
        contains err "libranks.so .*--abi=$abi"
        expect 1 mpifort --abi=$abi -fno-underscoring -c "$here/bindings.F90"
        contains err 'MPI_IN_PLACE.*drop the flag'
    fi
    expect 0 mpicc --abi=$abi -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -include mpi-ext.h -x c /dev/null
    count_type=$("mpicc.$abi" -E -include mpi.h -x c /dev/null | sed -n 's/^typedef \(.*\) MPI_Count;/\1/p')
    expect 0 mpicxx --abi=$abi -DHEARTH_MPI_COUNT_TYPE="$count_type" -c types.cpp -o own.o
    build_for $abi mpicxx -c types.cpp -o real.o
    [[ $(nm own.o | grep -o ' _Z5takes.*') == $(nm real.o | grep -o ' _Z5takes.*') ]] || fail "types differ: $(nm -C ./*.o | grep takes)"
done
