# A copy of an array section is delivered whichever language completes its operation.
. "$SOURCE/tests/fortran/fortran.bash"

build completed_by_c completed_by_c.f90 completed_by_c.c
passes completed_by_c 1 2 3

expect 0 mpiexec --profile profile.json -n 2 ./completed_by_c
contains out '^ *passed$'
