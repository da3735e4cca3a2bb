# A site is the user's line, whatever bindings and ABI lie between that and the library.
. "$SOURCE/tests/profile/profile.bash"

# Each has its calls in lines 8 to 10.
cat >sums.F90 <<'END'
program sums
  use BINDING
  implicit none
  integer :: a(8), b(8), i, error
  a = 1
  call MPI_Init(error)
  do i = 1, 3
    call MPI_Allreduce(a, b, 8, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allreduce(a(1:8:2), b, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allreduce(a, b, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
END
cat >sums.c <<'END'
#include <mpi.h>

int main(void)
{
    int a[8] = {0}, b[8];
    MPI_Init(0, 0);
    for (int i = 0; i < 3; i++) {
        MPI_Allreduce(a, b, 8, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(a, b, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(a, b, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
END

# finds_lines COMPILER SOURCE [FLAG...]
finds_lines() {
    if ! command -v "$1" >/dev/null; then
        leave_out "there is no $1"
        return
    fi
    "$@" -g -O2 -o sums || fail "$1 does not compile $2"
    expect 0 mpiexec -n 2 --profile p.json ./sums
    holds p.json <<END
found = sorted((s["file"].split("/")[-1], s["line"], s["count"], s["bytes"]) for s in d["sites"] if s["call"] == "MPI_Allreduce")
assert found == [("$2", 8, 6, 192), ("$2", 9, 6, 96), ("$2", 10, 6, 24)], ("$*", found)
assert all(s["module"].endswith("/sums") for s in d["sites"]), ("$*", d["sites"])
END
}

for abi in '' .mpich .openmpi; do
    # A build without Fortran must not fall back on another MPI's mpifort.
    [[ $abi ]] && folder= || folder=$BUILD/bin/
    if [[ $abi && ! -e $BUILD/lib/hearth/libredirect.so ]]; then
        leave_out "built with DROP_IN=no"
        continue
    fi
    finds_lines "${folder}mpicc$abi" sums.c
    finds_lines "${folder}mpifort$abi" sums.F90 -DBINDING=mpi
    finds_lines "${folder}mpifort$abi" sums.F90 -DBINDING=mpi_f08
done

# Without debug information a site has its function.
mpicc -O2 sums.c -o sums || fail "sums.c does not compile"
expect 0 mpiexec -n 2 --profile - ./sums
contains out 'MPI_Allreduce at main\+0x[0-9a-f]+ in sums$'
