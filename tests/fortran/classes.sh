# A polymorphic buffer arrives whole, or the call is refused.
. "$SOURCE/tests/fortran/fortran.bash"

build classes classes.f90
passes classes 1
