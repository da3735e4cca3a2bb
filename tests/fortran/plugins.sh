# Libraries that cannot see each other's common blocks, as in Python, agree on MPI_IN_PLACE.
. "$SOURCE/tests/fortran/fortran.bash"

cat >total.f90 <<'END'
subroutine total(x) bind(C)
    use mpi
    integer :: x, ierror
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine
END
echo '{ global: total; local: *; };' >exports.map
expect 0 mpifort -shared -fPIC total.f90 -o first.so
[[ ! -s err ]] || fail "the linker complains: $(<err)"
expect 0 nm --defined-only first.so
contains out ' T total$'
lacks out ' hearth.*_$' "the library has common blocks of its own"
cp first.so second.so
expect 0 mpifort -shared -fPIC total.f90 -Wl,-Bsymbolic,--version-script=exports.map -o hidden.so

cat >host.c <<'END'
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    for (int i = 1; i < argc; i++) {
        int x = 7;
        ((void (*)(int *))dlsym(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), "total"))(&x);
        printf("%d%c", x, i + 1 < argc ? ' ' : '\n');
    }
    return MPI_Finalize();
}
END
expect 0 mpicc host.c -ldl -o host
expect 0 mpiexec -n 3 ./host ./{first,second,hidden}.so
[[ $(sort -u out) == '21 21 21' ]] || fail "the sums are $(<out)"
