# The modules keep an optimizer from moving a buffer's reads and writes across later calls.
. "$SOURCE/tests/fortran/fortran.bash"

build optimized optimized.f90 -O3
passes optimized 1
