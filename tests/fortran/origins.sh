# A buffer is found however its array came to be.
. "$SOURCE/tests/fortran/fortran.bash"

build origins origins.f90 -cpp -ffree-line-length-none
passes origins 1
