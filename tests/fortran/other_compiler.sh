# `make modules` serves a second compiler, whose array descriptors are not gfortran's.
. "$SOURCE/tests/fortran/fortran.bash"

# The oldest flang that is installed. Before version 19 it has no assumed-rank arguments.
other=$(compgen -c flang- | grep -E '^flang-(new-19|[2-9][0-9])$' | sort -t - -k 3,3r -k 2,2n | head -n 1)
[[ -n $other ]] || skip "flang 19 or later is not installed"

mkdir -p copy/{obj,gen,lib}
cp -a "$BUILD"/{bin,include,found} copy
cp -a "$BUILD"/lib/. copy/lib
cp -a "$BUILD"/gen/. copy/gen
cp -a "$BUILD"/obj/{gen,src} copy/obj
expect 0 make -C "$SOURCE" BUILD="$PWD/copy" --old-file="$PWD/copy/lib/libmpi_abi.so.1" FC="$other" modules

expect failure mpifort -fc="$other" -c "$SOURCE/tests/install/project/sum.f90"
contains err "no modules for $other.*make modules FC=$other"

export PATH=$PWD/copy/bin:$PATH HEARTH_FC=$other
build use_mpi use_mpi.f90 mixed.c
passes use_mpi 2
build sections sections.f90
passes sections 3
build classes classes.f90
passes classes 1
expect 0 env LD_TRACE_LOADED_OBJECTS=1 ./sections
contains out "libhearth_fortran.so.1 => .*/fortran/$other/"

[[ -e $BUILD/lib/hearth/libredirect.so ]] || exit 0
for binding in mpich/90 openmpi/90 openmpi/8; do
    expect 0 mpifort --abi=${binding%/*} -DBINDING=${binding#*/} "$SOURCE/tests/compat/bindings.F90" -o bindings
    expect 0 mpiexec -n 3 ./bindings
done
