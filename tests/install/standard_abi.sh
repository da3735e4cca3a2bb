# mpi.h agrees with MPICH's header for the standard ABI: constants, type sizes and prototypes.
. "$SOURCE/tests/install/install.bash"
needs_mpich

mkdir theirs
cp "$mpich/include/mpi_abi.h" theirs/mpi.h
cc -E -dD -P theirs/mpi.h >theirs.i
cc -E -dD -P -DHEARTH_NO_INLINE_F2C "$BUILD/include/mpi.h" >ours.i

constants() {
    sed -n -e 's/^#define \(MPI_[A-Z0-9_]*\) .*[^ ].*/\1/p' -e 's/^ *\(MPI_[A-Z0-9_]*\) *=.*/\1/p' "$1" | sort -u
}

# Published headers disagree on whether the partitioned calls have _c names.
functions() {
    sed -n 's/^[A-Za-z_]* \(P\?MPI_\w*\)(.*);$/\1/p' "$1" | grep -v '_P.*_init_c$' | sort -u
}

constants theirs.i >names
contains names '^MPI_COMM_WORLD$'
contains names '^MPI_ERR_TRUNCATE$'
constants ours.i | grep -vxE 'MPI_([LU]B|COMBINER_(HVECTOR|HINDEXED|STRUCT)_INTEGER)' | diff names - || fail "the constants' names differ"
functions theirs.i >their_functions
contains their_functions '^MPI_Send$'
functions ours.i | diff their_functions - || fail "the functions' names differ"

{
    printf '%s\n' '#include <'{mpi,stddef,stdio}'.h>' \
        '#define SHOW(x) printf("%s %zu %lld\n", #x, sizeof(x), (long long)(intptr_t)(x));' 'int main(void) {'
    sed 's/.*/SHOW(&)/' names
    printf 'SHOW(sizeof(MPI_%s))\n' Aint Offset Count Status Comm Datatype Errhandler File Group Info Message Op \
        Request Session Win T_enum T_cvar_handle T_pvar_handle T_pvar_session T_cb_safety T_source_order
    printf 'SHOW(offsetof(MPI_Status, MPI_%s))\n' SOURCE TAG ERROR
    echo 'SHOW(_Alignof(MPI_Status)) }'
} >values.c

# values_with FOLDER: puts in ./out what the program prints when built with that folder's mpi.h.
values_with() {
    expect 0 cc -I"$1" values.c -o values
    expect 0 ./values
    contains out '^_Alignof\(MPI_Status\) '
}

values_with theirs
mv out their_values
values_with "$BUILD/include"
diff their_values out || fail "values or sizes differ"

# C lets a function or a typedef be declared again only with the same type.
{
    echo '#include <mpi.h>'
    grep -E '^(typedef [a-z]+ \(MPI_|[A-Za-z_]+ P?MPI_\w+\().*;$' theirs.i
} >prototypes.c
contains prototypes.c '^int MPI_Send\('
contains prototypes.c 'MPI_User_function\)'
expect 0 mpicc -std=c11 -fsyntax-only prototypes.c
