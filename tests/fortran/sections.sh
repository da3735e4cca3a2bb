. "$SOURCE/tests/fortran/fortran.bash"

build sections sections.f90 -O2
passes sections 1 2 3
