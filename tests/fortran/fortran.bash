# What the Fortran tests share. Each program checks itself and prints "passed" on rank 0.
. "$SOURCE/tests/script.bash"
[[ -e $BUILD/bin/mpifort ]] || skip "Hearth was built without Fortran"

# build NAME FILE_OR_FLAG...: links ./NAME from files in this folder and check.f90.
build() {
    local name=$1 word words=()
    shift
    for word in check.f90 "$@"; do
        case $word in
        *.c)
            expect 0 mpicc -c "$SOURCE/tests/fortran/$word" -o "$word.o"
            words+=("$word.o")
            ;;
        *.f | *.f90) words+=("$SOURCE/tests/fortran/$word") ;;
        *) words+=("$word") ;;
        esac
    done
    mpifort "${words[@]}" -o "$name" || fail "$name does not compile"
}

# passes NAME RANKS...
passes() {
    local name=$1 ranks
    shift
    for ranks; do
        expect 0 mpiexec -n "$ranks" "./$name"
        contains out '^ *passed$'
    done
}
