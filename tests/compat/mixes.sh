# A mix of ABIs is named, with the flag that ends it: when linking, and when a call fails.
. "$SOURCE/tests/script.bash"
[[ -e $BUILD/lib/hearth/libredirect.so ]] || skip "built with DROP_IN=no"

cat >count.c <<'END'
#include <mpi.h>
int count(void)
{
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}
END
cat >main.c <<'END'
#include <mpi.h>
int count(void);
int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int size = argc > 1 ? 2 : count();
    return MPI_Finalize() || size != 2;
}
END
declare -A titles=([standard]='the standard ABI' [mpich]=MPICH [openmpi]='Open MPI')
mkdir lib
for abi in "${!titles[@]}"; do
    expect 0 mpicc --abi="$abi" -shared -fPIC count.c -o "lib/libfor$abi.so"
done

for library in "${!titles[@]}"; do
    for program in "${!titles[@]}"; do
        expect 0 mpicc --abi="$program" main.c -Llib "-lfor$library" -Wl,-rpath,"$PWD/lib" -o program
        if [[ $library == "$program" ]]; then
            lacks err . "a warning without a mix"
            expect 0 mpiexec -n 2 ./program
            continue
        fi
        contains err "libfor$library.so was built for ${titles[$library]}.*--abi=$library"
        expect 0 mpiexec -n 2 ./program without-calling-it
        expect failure mpiexec -n 2 ./program
        contains err "libfor$library.so (was built )?for ${titles[$library]}.*--abi=(mpich|openmpi)"
    done
done

# Libraries that are opened privately each get their own MPI, of which one is started.
cat >private.py <<'END'
import ctypes, sys
first, second = ctypes.CDLL("lib/libforopenmpi.so"), ctypes.CDLL("lib/libforstandard.so")
first.MPI_Init(None, None)
second.count() if sys.argv[1] == "calls" else second.MPI_Init(None, None)
END
for deed in calls starts; do
    expect failure mpiexec -n 2 python3 private.py $deed
    contains err 'libforopenmpi.so was built for Open MPI and .*libforstandard.so.*--abi=openmpi'
done

echo '#include <mpi.h>
int take(MPI_Comm) { return MPI_Finalize(); }' >take.cpp
echo '#include <mpi.h>
int take(MPI_Comm); int main() { return take(MPI_COMM_WORLD); }' >give.cpp
expect 0 mpicxx --abi=mpich -shared -fPIC take.cpp -o lib/libtake.so
expect failure mpicxx give.cpp lib/libtake.so
contains err 'libtake.so was built for MPICH.*--abi=mpich'

# An object or an archive names no MPI library. This one's only constant is an argument that a call may ignore.
echo '#include <mpi.h>
int count(void) { int size = 2; MPI_Bcast(&size, 1, MPI_INT, 0, MPI_Comm_f2c(WORLD)); return size; }' >datatype.c
echo "integer function count() bind(C)
    include 'mpif.h'
    call MPI_Comm_size(MPI_COMM_WORLD, count, ierror)
end" >count.f90

# mixes WRAPPER SOURCE FLAG...: compiles the source for $part, and links it into a program for $program.
mixes() {
    local remedy=$part
    [[ $part != standard ]] || remedy=$program
    expect 0 "$@" --abi="$part" -c -o part.o
    ar rcs lib/libpart.a part.o
    if [[ $part/$1 == openmpi/mpicc ]]; then
        expect failure "$1" --abi="$program" "main-$program.o" -L lib -lpart
        contains err 'libpart.a was built for Open MPI.*--abi=openmpi'
        return
    fi
    expect 0 "$1" --abi="$program" "main-$program.o" -L lib -lpart -o program
    contains err "libpart.a was built for ${titles[$part]}.*; compile [a-z ]* --abi=$remedy"
    [[ $part != openmpi ]] || return 0 # its Fortran handles are small numbers, like any mistake
    expect failure mpiexec -n 2 ./program
    contains err "a handle of ${titles[$part]}, but ./program was linked for ${titles[$program]}.*--abi=$remedy"
}

for program in "${!titles[@]}"; do
    expect 0 mpicc --abi="$program" -c main.c -o "main-$program.o"
    for part in "${!titles[@]}"; do
        [[ $part != "$program" ]] || continue
        mixes mpicc count.c
        [[ ! -e $BUILD/bin/mpifort ]] || mixes mpifort count.f90
    done
done
program=standard part=mpich mixes mpicc datatype.c -DWORLD=0x101
program=mpich part=standard mixes mpicc datatype.c -DWORLD=0x44000000 -DHEARTH_NO_INLINE_F2C -D'MPI_Comm_f2c=MPI_Comm_fromint'
