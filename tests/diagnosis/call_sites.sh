# Reports give the stack from an MPI call up to the program's own line, in each language and ABI.
. "$SOURCE/tests/script.bash"
. "$SOURCE/tests/diagnosis/cases.bash"

# Its name starts like those of MPI's own libraries.
cat >io.c <<'END'
#include <mpi.h>
static void deepest(void) { MPI_Recv(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }
static void deeper(void) { deepest(); }
static void deep(void) { deeper(); }
void io_close(void) { deep(); }
END
mpicc -shared -fPIC -s io.c -o libmpiio.so || fail "the library does not compile"

{
    cat <<'END'
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#define IS(name) (argv[1][0] == name[0])
static void (*io_close)(void);
static inline __attribute__((always_inline)) void finish(void) { io_close(); } /* line 8 */
static void recurse(int n) { n ? recurse(n - 1) : io_close(); } /* line 9 */
static void *in_thread(void *unused) { io_close(); return unused; } /* line 10 */
static void step99(void); static void step0(void) { io_close(); }
int main(int argc, char **argv)
{
    io_close = (void (*)(void))dlsym(dlopen("../libmpiio.so", RTLD_NOW), "io_close");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &(int){0});
    pthread_t thread;
    if (IS("erased") && unlink(argv[0]) != 0) return 2;
    if (IS("changed") && rename("../libother.so", "../libmpiio.so") != 0) return 2;
    if (chdir("/") != 0) return 2;
    if (IS("recursion")) recurse(200); /* line 20 */
    if (IS("deep")) step99(); /* line 21 */
    if (IS("thread")) pthread_create(&thread, 0, in_thread, 0), pthread_join(thread, 0);
    finish(); /* line 23 */
}
END
    for step in {1..99}; do echo "static void step$step(void) { step$((step - 1))(); }"; done
} >app.c
mpicc -g app.c -o app -ldl -pthread || fail "app.c does not compile"

# stuck FOLDER COMMAND PATTERN...
stuck() {
    start_case "$1" "mpiexec -n 1 $2" deadlock "${@:3}"
}

stuck library '../app library' '^ +at offset 0x[0-9a-f]+ in libmpiio.so$' '\.\.\. 2 more in that library' \
    'by io_close\+0x[0-9a-f]+ in libmpiio.so$' 'by app.c:8 \(finish\)' 'by app.c:23 \(main\)'
stuck recursion '../app recursion' 'by app.c:9 \(recurse\)' 'by app.c:20 \(main\)'
stuck deep '../app deep' '\(step0\)' '^ +\.\.\.$' '\(step99\)' 'by app.c:21 \(main\)'
stuck thread '../app thread' 'by app.c:10 \(in_thread\)'
cp app erased.exe
stuck erased '../erased.exe erased' 'by app.c:23 \(main\)'

mpicc app.c -no-pie -o plain.exe -ldl -pthread || fail "app.c does not compile without -g"
stuck plain '../plain.exe recursion' 'by recurse\+0x[0-9a-f]+ in plain.exe' 'by main\+0x'
if ! { objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app split.exe; }; then
    fail "cannot split off the debug information"
fi
stuck split '../split.exe library' 'by app.c:23 \(main\)'

# Another build, in which the same addresses have other names.
mkdir -p rebuilt
cp libmpiio.so rebuilt/
mpicc -shared -fPIC -g -Dio_close=wrong io.c -o rebuilt/libother.so || fail "the library does not compile"
stuck rebuilt/run '../../app changed' 'in libmpiio.so, whose file has changed' 'by app.c:23 \(main\)'

if unshare -mpf true 2>/dev/null; then
    mkdir -p private
    cat >contain <<END
mount -t tmpfs none $PWD/private && cp ../app ../libmpiio.so $PWD/private && mkdir $PWD/private/run &&
    cd $PWD/private/run && exec ../app library
END
    stuck contained 'unshare -mpf --kill-child sh ../contain' 'by io_close\+' 'by app.c:23 \(main\)'
else
    leave_out "mount namespaces need root"
fi

cat >grid.cpp <<'END'
#include <mpi.h>
namespace mesh {
template <class T> struct Grid {
    void exchange(T *at) const { MPI_Recv(at, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }
};
}
int main() { MPI_Init(0, 0); mesh::Grid<double>().exchange(0); MPI_Finalize(); }
END
# In a build for a sanitizer, only mpicc links its runtime.
{ mpicxx -g -O2 -c grid.cpp && mpicc grid.o -lstdc++ -o grid; } || fail "grid.cpp does not compile"
stuck cxx ../grid 'at grid.cpp:4 \(mesh::Grid<>::exchange\)' 'by grid.cpp:7 \(main\)'

cat >halo.f90 <<'END'
module halo
contains
    subroutine swap
        use mpi_f08
        integer :: cell
        call MPI_Recv(cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end
end
program model
    use halo
    use mpi_f08
    call MPI_Init
    call swap
end
END
if [[ -x $BUILD/bin/mpifort ]]; then
    mpifort -g -O2 -fno-optimize-sibling-calls halo.f90 -o halo || fail "halo.f90 does not compile"
    stuck fortran ../halo 'at halo.f90:6 \(halo::swap\)' 'by halo.f90:13 '
else
    leave_out "there are no Fortran bindings"
fi

for abi in mpich:libmpi.so.12 openmpi:libmpi.so.40; do
    name=${abi%:*}
    if [[ -e $BUILD/lib/hearth/$name/${abi#*:} ]] && command -v "mpicc.$name" >/dev/null; then
        printf '#include <mpi.h>\nvoid io_close(void);\nint main(void) { MPI_Init(0, 0); io_close(); }\n' >foreign.c
        "mpicc.$name" -g foreign.c io.c -o "$name.exe" || fail "cannot compile for $name"
        stuck "$name" "../$name.exe" 'at io.c:2 \(deepest\)' 'by foreign.c:3 \(main\)'
    fi
done
await_cases

lacks library/err 'libc|_start|libmpi_abi' "the report has frames that are not the program's"
lacks thread/err 'libc|main' "a thread's stack goes on past its function"
[[ ! -d fortran ]] || lacks fortran/err '\(main\)' "the compiler's main is shown"
lacks rebuilt/run/err 'wrong|io\.c' "names were taken from another build"
(($(grep -c recurse recursion/err) == 2)) || fail "a recursive call is not shown once: $(cat recursion/err)"
