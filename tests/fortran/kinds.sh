# mpifort names each flag that changes a default kind, and still runs the compiler.
. "$SOURCE/tests/fortran/fortran.bash"

# warns 'TYPE...' FLAG...: of exactly those types.
warns() {
    local wanted=$1 found
    shift
    expect 0 env HEARTH_FC=echo mpifort "$@" -c solver.f90
    contains out solver.f90
    found=$(sed -n 's/^mpifort: warning: -.* changes the size of \([A-Z]*\).*/\1/p' err | xargs)
    [[ $found == "$wanted" ]] || fail "'$*' warns of '$found', not '$wanted'"
}

warns '' -O2 -fdefault-double-8 -integer-size 32 -r4
warns '' -fdefault-integer-8 -fno-default-integer-8
warns INTEGER -fdefault-integer-8
warns INTEGER -finteger-4-integer-8
warns INTEGER -i8
warns INTEGER -integer-size 64
warns REAL -fdefault-double-8 -fdefault-real-8
warns REAL -freal-4-real-8
warns REAL -r8
warns REAL -real-size 64
warns DOUBLE -freal-8-real-16
warns 'REAL DOUBLE' -fdefault-real-8
warns 'INTEGER REAL DOUBLE' -fdefault-real-16 -fdefault-integer-8

expect 0 env HEARTH_FC='echo -i8' mpifort solver.f90
contains err 'warning: -i8 '
expect 0 mpifort -show -fdefault-integer-8
[[ ! -s err ]] || fail "a query warns: $(<err)"
