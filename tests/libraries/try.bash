#!/usr/bin/env bash
# usage: try.bash BUILD
#
# Builds programs against Debian's FFTW, HDF5, ScaLAPACK and Boost.MPI, with the wrappers and with
# CMake, where Open MPI's headers and modules are hidden. `make test-libraries` runs it.
SOURCE=$(readlink -f "$(dirname "$0")/../..") BUILD=$(readlink -f "$1")
here=$SOURCE/tests/libraries
[[ ${2-} == apart ]] || exec unshare -rm "$0" "$1" apart
. "$SOURCE/tests/compat/debian.bash"

packages=(libfftw3-{,mpi-}dev libhdf5-openmpi-dev libscalapack-openmpi-dev libboost-mpi-dev libboost-serialization-dev)
dpkg-query -s "${packages[@]}" >/dev/null || fail "install ${packages[*]}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
PATH=$BUILD/bin:$PATH
system=/usr/lib/$(cc -print-multiarch)

for folder in "$system"/openmpi/include "$system"/fortran/*/openmpi; do
    [[ ! -d $folder ]] || mount -t tmpfs hidden "$folder" || fail "cannot hide $folder"
done
expect failure mpicc.openmpi -fsyntax-only -include mpi.h -x c /dev/null

# all_pass FOLDER
all_pass() {
    local program
    for program in transform dataset words solve; do
        expect 0 mpiexec --timeout 60 -n 3 "$1/$program"
        [[ $(<out) == $'passed\npassed\npassed' ]] || fail "$1/$program printed: $(<out)"
        echo "ok      $1/$program"
    done
}

mkdir wrappers
read -r -a hdf5 < <(pkg-config --cflags --libs hdf5-openmpi)
expect 0 mpicc --abi=openmpi "$here/transform.c" -lfftw3_mpi -lfftw3 -lm -o wrappers/transform
expect 0 mpicc "$here/dataset.c" "${hdf5[@]}" -o wrappers/dataset --abi=openmpi
expect 0 env HEARTH_ABI=openmpi mpicxx "$here/words.cpp" -lboost_mpi -lboost_serialization -o wrappers/words
expect 0 mpifort --abi=openmpi "$here/solve.f90" -lscalapack-openmpi -o wrappers/solve
all_pass wrappers

prefix=$BUILD/lib/hearth/openmpi
expect 0 cmake -S "$here" -B cmake -DMPI_HOME="$prefix"
expect 0 cmake --build cmake
contains cmake/CMakeCache.txt "^MPIEXEC_EXECUTABLE:FILEPATH=$prefix/bin/mpiexec"
all_pass cmake

expect 0 mpicc "$here/transform.c" -lfftw3_mpi -lfftw3 -lm -o mixed
contains err 'libfftw3_mpi.so.* was built for Open MPI.*--abi=openmpi'
expect failure mpiexec -n 3 ./mixed
contains err 'libfftw3_mpi.so.* was built for Open MPI.*--abi=openmpi'
echo "ok      a mix of ABIs is named"

on_own_mpi openmpi wrappers/solve
contains out '^passed$'
echo "ok      wrappers/solve on Open MPI"
