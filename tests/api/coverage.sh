# The library exports the API table's functions, and a test program calls each. Beyond those it has the conversions
# for Fortran, the calls that MPI 3.0 removed, and the Fortran bindings' one hook.
. "$SOURCE/tests/script.bash"

FUNCTIONS_IN_MPI_5_0=664

# symbols NM-ARGUMENT...
symbols() {
    nm --portability "$@" | awk 'NF > 1 { print $1 }' | sort -u
}

# none FILE WHAT: the file lists no names.
none() {
    [[ ! -s $1 ]] || fail "$(wc -l <"$1") $2: $(xargs <"$1")"
}

PYTHONPATH=$SOURCE python3 -B - <<'PYTHON' | sort -u >functions
from tools.generator.table import read_functions
for function in read_functions():
    for large in function.widths:
        print(function.full_name(large))
PYTHON
(($(wc -l <functions) >= FUNCTIONS_IN_MPI_5_0)) || fail "the table has only $(wc -l <functions) functions"

printf 'MPI_%s\n' {Comm,Errhandler,File,Group,Info,Message,Op,Request,Session,Status,Type,Win}_{c2f,f2c} \
    Status_{c2f08,f082c,f082f,f2f08} Address Errhandler_{create,get,set} \
    Type_{extent,hindexed,hvector,lb,struct,ub} >others
{ sed 'p; s/^/P/' functions others && echo HEARTH_watch_calls; } | sort >wanted
symbols --dynamic --defined-only "$BUILD/lib/libmpi_abi.so" >exported
comm -23 wanted exported >missing
none missing "functions are not exported"
comm -13 wanted exported >extra
none extra "exports are not in the table"

objects=()
for program in "$SOURCE"/tests/mpi/*/*.c; do
    name=${program#"$SOURCE"/}
    objects+=("$BUILD/obj/${name%.c}.o")
    [[ ${objects[-1]} -nt $program ]] || skip "$name is not built; run all the tests"
done
symbols --undefined-only "${objects[@]}" >called
comm -23 functions called >uncalled
none uncalled "functions are called by no program in tests/mpi"
