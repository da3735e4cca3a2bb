# Array sections serve as buffers, also for a get that starts just as a flush returns.
. "$SOURCE/tests/fortran/fortran.bash"

build sections sections.f90 -O2
passes sections 1 2 3

build late_get late_get.f90
passes late_get 2 3
