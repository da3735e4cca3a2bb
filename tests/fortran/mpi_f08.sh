# A program with `use mpi_f08` runs, and a handle of the wrong type does not compile.
. "$SOURCE/tests/fortran/fortran.bash"

build modern mpi_f08.f90 -O1
passes modern 1 3

printf '%s\n' 'use mpi_f08' 'call MPI_Barrier(MPI_INTEGER)' end >wrong_handle.f90
expect failure mpifort -c wrong_handle.f90
contains err mpi_barrier
