# What the compiler wrappers pass on and what they answer.
. "$SOURCE/tests/install/install.bash"
prefix=$(readlink -f "$BUILD")

printf '%s\n' '#!/bin/sh' 'printf "<%s>" "$@"' >'my compiler'
chmod +x 'my compiler'

# prints TEXT COMMAND...
prints() {
    expect 0 "${@:2}"
    [[ $(<out) == "$1" ]] || fail "'${*:2}' printed '$(<out)', not '$1'"
}

export HEARTH_CC="$PWD/my compiler"
prints "<-I$prefix/include><-c><a b.c><-DQUOTE=\"it's\"><><*>" mpicc -c 'a b.c' "-DQUOTE=\"it's\"" '' '*'
prints "<-I$prefix/include><-v>" mpicc -v
prints "<-I$prefix/include><-I><folder><-v>" mpicc -I folder -v
prints "<-I$prefix/include><-r><a.o><b.o>" mpicc -r a.o b.o
prints "<-I$prefix/include><a.h><-o><a.gch>" mpicc a.h -o a.gch
prints "<-I$prefix/include><-x><c-header><a.c>" mpicc -x c-header a.c
prints "<-I$prefix/include><-static><-c><a.c>" mpicc -static -c a.c
expect 1 mpicc -static a.c
contains err 'only shared libraries.*without -static'
expect 0 mpicc a.o -Xlinker -E
contains out '<-Xlinker><-E>.*<-lmpi_abi>$'
expect 0 mpicc a.o -L/other
contains out "^<-I$prefix/include><-L$prefix/lib><a.o><-L/other>.*<-lmpi_abi>$"

# A shell that reads the answer of -show runs the same command.
awkward=('a b.c' "-DX=\$y \"z\" \\ \`" '-I/c d' '')
prints "$(mpicc "${awkward[@]}")" sh -c "$(mpicc -show "${awkward[@]}")"
unset HEARTH_CC

link="-L$prefix/lib -Wl,-rpath,$prefix/lib -Wl,--enable-new-dtags -lmpi_abi"
prints "ccache c++ -m64 -I$prefix/include $link" env HEARTH_CXX='ccache c++ -m64' mpicxx -show
prints "clang -I$prefix/include" mpicc -cc=clang -compile-info
prints "clang -I$prefix/include $link" mpicc -cc=clang -link-info
prints "-I$prefix/include" mpic++ --showme:compile
prints "$link" mpiCC -showme:link
expect 0 mpicc --showme:version
contains out 'Hearth MPI [0-9]+\.[0-9]+\.[0-9]+'
if has_fortran; then prints flang env HEARTH_FC=flang mpif77 --showme:command; fi
prints a env OMPI_CC=a MPICH_CC=b OMPI_CXX=c mpicc --showme:command
prints b env MPICH_CXX=b mpicxx --showme:command
prints own env HEARTH_CC=own OMPI_CC=a mpicc --showme:command

if [[ -d $prefix/lib/hearth/mpich ]]; then
    prints "-I$prefix/lib/hearth/mpich/include" env HEARTH_ABI=mpich mpicc --showme:compile
    prints "-I$prefix/lib/hearth/openmpi/include" env HEARTH_ABI=mpich mpicc --showme:compile --abi openmpi
    prints "-I$prefix/lib/hearth/mpich/include" env HEARTH_ABI=none "$BUILD/lib/hearth/mpich/bin/mpic++" --showme:compile
    prints "-I$prefix/include" "$BUILD/lib/hearth/mpich/bin/mpicc" --abi=standard --showme:compile
fi
expect 2 mpicc --abi=intel a.c
contains err "no ABI 'intel'.*standard, mpich or openmpi"

ln -s "$BUILD/bin/mpicxx" elsewhere
prints "-I$prefix/include" ./elsewhere --showme:compile

expect 2 mpicc --showme:nonsense
contains err 'no query .*nonsense'
expect 127 env HEARTH_CC=no-such-compiler mpicc a.c
contains err 'no-such-compiler.* not installed.*HEARTH_CC'
expect 1 env HEARTH_CC=mpicc mpicc a.c
contains err 'this wrapper itself'
expect 1 env HEARTH_CC='env mpicc' mpicc a.c
contains err 'this wrapper itself'
expect failure mpicc absent.c

expect 0 mpicc "$SOURCE/tests/install/project/sum.c" -o sum
expect 0 readelf --dynamic sum
contains out "\(RUNPATH\).*$prefix/lib"
lacks out '\(RPATH\)' "an RPATH cannot be overridden"
