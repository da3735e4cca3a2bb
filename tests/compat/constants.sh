# Each constant in the generator's tables has the value that Debian's header gives it.
. "$SOURCE/tests/compat/debian.bash"

cat >values.c <<'END'
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
/* Open MPI's handles are addresses, which compare by their symbols. */
static void show(const char *name, void *value)
{
    Dl_info found;
    if (dladdr(value, &found) && found.dli_sname)
        printf("%s %s\n", name, found.dli_sname);
    else
        printf("%s %p\n", name, value);
}
int main(void)
{
#include "calls"
}
END
# These vary between versions, or are variables.
varying='(SUB)?VERSION|UNWEIGHTED|WEIGHTS_EMPTY|T_PVAR_ALL_HANDLES|INTEGER16|ERRORS_THROW_EXCEPTIONS'

for abi in mpich openmpi; do
    "mpicc.$abi" -E -dD -include mpi.h -x c /dev/null | grep -v REMOVED | grep -owE 'MPI_[A-Z0-9_]+' | sort -u >declared
    awk '/^[A-Z0-9]/ { print "MPI_" $1 }' "$SOURCE"/tools/generator/compat/*.txt | sort -u | comm -12 - declared |
        grep -vxE "MPI_($varying)" | sed 's/.*/show("&", (void *)(long)&);/' >calls
    build_for $abi mpicc values.c -o real || fail "the constants do not compile with the header of $abi"
    expect 0 cc -w -D_GNU_SOURCE -I"$BUILD/lib/hearth/$abi/include" values.c "$BUILD/lib/hearth/$abi"/libmpi.so.* -o own
    for program in real own; do
        expect 0 hearth exec ./$program
        mv out $program.txt
    done
    (($(wc -l <real.txt) > 250)) || fail "too few constants found for $abi"
    diff real.txt own.txt || fail "constants differ for $abi"
done
