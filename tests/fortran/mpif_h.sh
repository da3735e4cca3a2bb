# mpif.h in fixed form, in free form, and under other symbol conventions.
. "$SOURCE/tests/fortran/fortran.bash"

build old mpif_h.f -O2
passes old 1 3

printf '%s\n' 'implicit none' 'include "mpif.h"' 'print *, MPI_VERSION' end >free.f90
expect 0 mpifort free.f90 -o free
expect 0 ./free
contains out '^ *5$'

if mpifort --version | grep -q 'GNU Fortran'; then
    build underscores mpif_h.f -fsecond-underscore -no-pie -fno-pie
    passes underscores 2
    for program in mpif_h.f mpi_f08.f90; do
        build bare $program -fno-underscoring
        passes bare 2
    done
    expect 0 nm --dynamic "$BUILD/lib/libhearth_fortran.so.1"
    contains out ' T MPI_ALLREDUCE$'

    printf '%s\n' 'include "mpif.h"' 'call MPI_Init(ierror)' 'tick = MPI_Wtick()' 'call MPI_Finalize(ierror)' \
        'if (tick > 1e-12 .and. tick < 1) print *, "passed"' end >wide.f90
    expect 0 mpifort -fdefault-real-8 wide.f90 -o wide
    passes wide 1
fi
