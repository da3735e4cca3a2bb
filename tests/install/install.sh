# `make install` and `make uninstall` under DESTDIR, with a space in the path.
. "$SOURCE/tests/install/install.bash"

prefix="$PWD/stage/opt/my mpi"
mkdir -p "$prefix/bin"
echo kept >"$prefix/bin/neighbour"
make_built install DESTDIR="$PWD/stage" PREFIX='/opt/my mpi'

for file in bin/{mpicc,mpicxx,mpiexec,mpirun} include/mpi.h lib/libmpi_abi.so{,.1} lib/pkgconfig/{hearth,mpi,ompi}.pc; do
    [[ -e $prefix/$file ]] || fail "$file is not installed"
done
[[ -z $(find stage -xtype l -o -lname '/*') ]] || fail "a link is broken or absolute"
[[ -z $(find stage ! -type l \( ! -perm -o=r -o -perm -o=w \)) ]] || fail "a file has the wrong mode"
# No text file names the build folder.
expect 1 grep -rIlF "$BUILD" stage

expect 0 "$prefix/bin/mpicc" "$SOURCE/tests/install/project/sum.c" -o sum
runs_from "$prefix" ./sum
if has_fortran; then
    expect 0 "$prefix/bin/mpif90" "$SOURCE/tests/install/project/sum.f90" -o sum
    runs_from "$prefix" ./sum
fi

make_built uninstall DESTDIR="$PWD/stage" PREFIX='/opt/my mpi'
[[ $(find stage ! -type d) == 'stage/opt/my mpi/bin/neighbour' ]] || fail "left: $(find stage ! -type d)"

echo '/* another MPI */' | tee "$prefix/include/mpi.h" >"$prefix/bin/mpicc"
expect failure make -C "$SOURCE" BUILD="$BUILD" uninstall PREFIX="$prefix"
contains err 'is not Hearth'
[[ -e $prefix/bin/mpicc ]] || fail "another MPI's wrapper was removed"
