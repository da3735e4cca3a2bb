# How programs find their way to the drop-in libraries. A stand-in plays the other MPI.
. "$SOURCE/tests/script.bash"
[[ -e $BUILD/lib/hearth/libredirect.so ]] || skip "built with DROP_IN=no"

cat >other.c <<'END'
#include <unistd.h>
int PMPI_Init(void) { return (int)sleep(30); }
int MPI_Init(void) { return PMPI_Init(); }
int MPI_Comm_size(int comm, int *size) { return *size = 1, 0; }
int MPI_Finalize(void) { return 0; }
END
cat >size.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("size %d\n", size);
    return MPI_Finalize();
}
END
cat >late.py <<'END'
import ctypes, sys
mpi, size = ctypes.CDLL(sys.argv[1]), ctypes.c_int()
mpi.MPI_Init(None, None), mpi.MPI_Comm_size(0x44000000, ctypes.byref(size)), mpi.MPI_Finalize()
print("size", size.value)
END
mkdir other
for version in 12 20; do
    cc -shared -fPIC other.c -Wl,-soname,libmpi.so.$version -o other/libmpi.so.$version.1
    ln -s libmpi.so.$version.1 other/libmpi.so.$version
done
ln -s libmpi.so.12 other/libmpi.so
cc -c -fPIE -I"$BUILD/lib/hearth/mpich/include" size.c
with_rpath=("-Wl,--disable-new-dtags,-rpath,$PWD/other")
cc size.o other/libmpi.so.12 "${with_rpath[@]}" -o for-mpich
cc size.o other/libmpi.so.20 "${with_rpath[@]}" -o for-unknown
cc size.o other.c -o embedding
cc -shared -fPIC -I"$BUILD/lib/hearth/mpich/include" size.c -o underlinked.so
cc underlinked.so -Wl,--allow-shlib-undefined,-rpath,"$PWD" -o underlinked
cc -I"$BUILD/lib/hearth/openmpi/include" size.c "$BUILD/lib/hearth/openmpi/libmpi.so.40" -o for-openmpi
mpicc size.c -o native

runs_together() {
    expect 0 mpiexec -n 3 "$@"
    contains out '^size 3$'
}

is_refused() {
    local reason=$1
    shift
    expect failure mpiexec -n 2 "$@"
    contains err "$reason"
}

runs_together ./for-mpich
runs_together sh -c "exec \$1" ./native ./for-mpich
runs_together sh -c 'LD_LIBRARY_PATH=other ./for-mpich'
expect 0 mpiexec -n 1 ./for-mpich : -n 1 ./for-openmpi : -n 1 ./native
[[ $(sort -u out) == "size 3" ]] || fail "three ABIs do not make one job: $(cat out)"
for name in libmpi.so.12 libmpich.so.12 "$PWD/other/libmpi.so.12.1" "$PWD/other/libmpi.so"; do
    runs_together python3 late.py "$name"
done
runs_together --abi mpich python3 late.py libmpi.so
runs_together --abi mpich ./underlinked
expect 0 hearth exec sh -c ./for-mpich
contains out '^size 1$'
runs_together sh -c "unset LD_AUDIT; hearth exec ./for-mpich"

# -env chooses for its own program alone, and wins over the job's choice.
runs_together -env HEARTH_ABI mpich ./underlinked
runs_together -genv HEARTH_ABI mpich ./underlinked
runs_together -n 1 -env HEARTH_ABI mpich ./underlinked : -n 2 ./for-openmpi
runs_together -n 1 -env HEARTH_ABI mpich ./underlinked : -n 2 -env HEARTH_ABI openmpi ./for-openmpi
runs_together -n 2 ./for-mpich : -n 1 -env HEARTH_ABI none ./native
runs_together --abi mpich -n 2 ./underlinked : -n 1 -env HEARTH_ABI auto ./for-openmpi
is_refused 'has loaded another MPI' -n 1 sh -c 'unset LD_AUDIT; ./for-mpich; true' : -env HEARTH_ABI none ./native

is_refused 'use --abi mpich' --abi openmpi ./for-mpich
is_refused 'libmpi.so.20, an MPI whose ABI this Hearth lacks' ./for-unknown
is_refused 'has another MPI linked into it' ./embedding
is_refused 'env drops LD_AUDIT' env -i ./for-mpich
is_refused "has loaded another MPI, $PWD/other/libmpi.so.12.1" sh -c 'unset LD_AUDIT; ./for-mpich; true'

# Only the program that runs shows that no redirection is needed, and not a driver's arguments.
printf '#!/bin/sh\nexec %s/for-mpich\n' "$PWD" >driver
chmod +x driver
mkdir elsewhere
cp for-mpich elsewhere/native
runs_together ./driver ./native
runs_together env A=1 timeout 20 ./driver ./native
runs_together -wdir elsewhere env ./native
runs_together env -C elsewhere ./native
runs_together -x HEARTH_ABI=mpich ./driver ./native
runs_together -n 1 ./native : -n 2 -x HEARTH_ABI=mpich ./underlinked ./native
runs_together -genv LD_AUDIT /an/older/lib/hearth/libredirect.so ./for-mpich
expect 0 timeout 20 hearth exec ./driver ./native
is_refused 'has another MPI linked into it' nice -n 1 ./embedding
cp other/libmpi.so.12.1 other/libmpi_abi.so.1
runs_together env LD_LIBRARY_PATH=other ./native

# A native program's environment is left alone, also behind wrappers.
compile audited <<<'int main(void) { test_start(); CHECK(!getenv("LD_AUDIT")); return test_finish(); }'
expect 0 mpiexec -n 1 ./audited
expect 0 mpiexec -n 1 env A=1 timeout -s TERM 20 nice ./audited

# A library with much static thread-local storage, as sanitizers and allocators have, still loads.
echo '__thread char big[100000] __attribute__((tls_model("initial-exec"))); char *get(void) { return big; }' >big.c
cc -shared -fPIC big.c -o big.so
cc size.o -Wl,--no-as-needed "$PWD/big.so" other/libmpi.so.12 -o with-big
runs_together ./with-big

# The libraries that a program starts with leave dlopen its room, and may align their storage strictly.
cat >late.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
__attribute__((constructor)) static void open_late(void) { if (!dlopen("./late.so", RTLD_NOW) || !getenv("LD_AUDIT")) abort(); }
END
sed 's/100000/1600/; s/big/late/g; s/get/get_late/' big.c | cc -shared -fPIC -x c - -o late.so
for storage in '[800]' '[256] __attribute__((aligned(256)))'; do
    sed "s/\[100000\]/$storage/" big.c | cc -shared -fPIC -x c - -o early.so
    cc size.o late.c -Wl,--no-as-needed "$PWD/early.so" other/libmpi.so.12 -ldl -o with-early
    runs_together ./with-early
done

# A library's storage is static too if the program, or a later library, uses its variable directly.
echo 'extern __thread char lent[] __attribute__((tls_model("initial-exec"))); char *borrow(void) { return lent; }' >borrow.c
cc -shared -fPIC borrow.c -o borrow.so
for storage in '[100000]' '[256] __attribute__((aligned(256)))'; do
    cc -shared -fPIC -x c - -o lend.so <<<"__thread char lent$storage;"
    for borrower in borrow.c "$PWD/borrow.so"; do
        cc size.o -Wl,--no-as-needed "$PWD/lend.so" "$borrower" other/libmpi.so.12 -o with-lent
        runs_together ./with-lent
    done
done

# std::call_once borrows too, but must not make that last library cost the program its DT_RPATH redirection.
c++ -x c++ -c - -o once.o <<<'#include <mutex>
void once(std::once_flag &flag) { std::call_once(flag, [] {}); }'
c++ size.o once.o -pthread -Wl,--no-as-needed "$PWD/lend.so" other/libmpi.so.12 "${with_rpath[@]}" -o with-once
runs_together ./with-once

# A probe for an MPI that is not there is silent. One that finds an MPI of an unknown ABI is not.
probe='import ctypes, contextlib
with contextlib.suppress(OSError): ctypes.CDLL("libmpi.so.20")'
expect 0 mpiexec -n 1 python3 -c "$probe"
lacks err . "a probe printed something"
expect 0 mpiexec -n 1 -x LD_LIBRARY_PATH=other python3 -c "$probe"
contains err 'libmpi.so.20, an MPI whose ABI this Hearth lacks'

if command -v valgrind >/dev/null; then
    expect 0 mpiexec -n 1 sh -c 'valgrind -q --error-exitcode=1 true'
else
    leave_out "running Valgrind under LD_AUDIT needs valgrind"
fi

# A damaged program is the kernel's to refuse.
head -c 700 for-mpich >damaged
chmod +x damaged
expect failure mpiexec -n 1 ./damaged
