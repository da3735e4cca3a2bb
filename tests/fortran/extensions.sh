# Open MPI's modules of extensions are there, and say that there is none.
. "$SOURCE/tests/fortran/fortran.bash"

expect 0 mpifort "$SOURCE/tests/fortran/extensions.f90" -o extensions
expect 0 ./extensions
