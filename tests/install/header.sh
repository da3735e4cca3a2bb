# mpi.h is clean in old and new C and in C++, and the libraries export what it declares and no more.
. "$SOURCE/tests/install/install.bash"

cat >use.c <<'END'
#include <mpi-ext.h>
#include <mpi.h>
#if !defined(MPI_SUCCESS) || MPI_PROC_NULL != -3 || MPI_MODE_RDONLY != 16 || !HEARTH_MPI || HEARTH_MPI_MAJOR_VERSION < 0
#error the preprocessor does not see the constants
#endif
int main(void)
{
    MPI_Status status;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    status.MPI_TAG = 7;
    MPI_Status_c2f(&status, fortran);
    if (MPIX_Query_cuda_support() || MPIX_CUDA_AWARE_SUPPORT)
        return MPI_Type_struct(0, NULL, NULL, NULL, NULL);
    return fortran[MPI_F_TAG] != 7 || fortran == MPI_F_STATUS_IGNORE;
}
END
strict=(-pedantic -Wall -Wextra -Wshadow -Wundef -Werror)
for standard in c89 c99 c17; do
    expect 0 mpicc -std=$standard "${strict[@]}" -Wstrict-prototypes use.c -o use
    expect 0 ./use
done
for standard in c++11 c++17; do
    expect 0 mpicxx -std=$standard "${strict[@]}" -Wold-style-cast -x c++ use.c -o use
    expect 0 ./use
done
if command -v clang++ >/dev/null; then
    expect 0 mpicxx -cxx=clang++ "${strict[@]}" -Wold-style-cast -fsyntax-only -include mpi.h -x c++ /dev/null
fi

# A program may define a removed call itself, or rename it, as it had to for Open MPI.
cat >own.c <<'END'
#include <mpi.h>
int MPI_Address(void *location, MPI_Aint *address) { return 7; }
int main(void) { return MPI_Address(NULL, NULL); }
END
for wrapper in mpicc mpicxx; do
    expect 0 $wrapper -O2 -DMPI_Type_struct=MPI_Type_create_struct own.c -o own
    expect 7 ./own
done

exported() {
    nm --dynamic --defined-only "$BUILD/lib/$1" | awk '{ print $3 }' | sort -u
}

sed -n 's/^[A-Za-z_]* \(P\?MPI_\w*\)(.*);$/\1/p' "$BUILD/include/mpi.h" | sort -u >declared
sed -n 's/^HEARTH_[A-Z]* \w* \(P\?MPI_\w*\)(.*/\1/p' "$BUILD/include/mpi.h" | sort -u - declared >with_inlines
contains with_inlines '^MPI_Comm_f2c$'
contains with_inlines '^PMPI_Type_struct$'
# The Fortran bindings use one hook of Hearth's own, where they find it.
exported libmpi_abi.so.1 | grep -vx HEARTH_watch_calls | diff with_inlines - >difference ||
    fail "declared (<) and exported (>) differ: $(head -n 30 difference)"

has_fortran || exit 0
expect 0 nm --dynamic --undefined-only "$BUILD/lib/libhearth_fortran.so.1"
awk '$1 == "U" && !/@|_Fortran/ { print $2 }' out | sort >imported
contains imported '^P?MPI_Send$'
comm -23 imported declared >private
[[ ! -s private ]] || fail "the Fortran library needs more than the standard ABI: $(<private)"

sed -n -e 's/^procedure(\(\w*\)) :: P.*/\L\1_\np\1_/p' -e 's/^procedure(\(\w*\)), bind(C) .*/\L\1\np\1/p' \
    "$BUILD"/gen/fortran/mpi{,_f08}.inc | sort -u >interfaces
contains interfaces '^mpi_wtime_$'
contains interfaces '^pmpi_isend_c_f08ts$'
exported libhearth_fortran.so.1 | comm -23 interfaces - >missing
[[ ! -s missing ]] || fail "Fortran interfaces with no procedure: $(<missing)"
