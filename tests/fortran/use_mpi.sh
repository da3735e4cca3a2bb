# A program with `use mpi` works together with C, and a call without ierror does not compile.
. "$SOURCE/tests/fortran/fortran.bash"

build mixed use_mpi.f90 mixed.c -O1
passes mixed 1 3

printf '%s\n' 'use mpi' 'call MPI_Barrier(MPI_COMM_WORLD)' end >no_ierror.f90
expect failure mpifort -c no_ierror.f90
contains err ierror
