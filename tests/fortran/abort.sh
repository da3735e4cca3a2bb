# MPI_Abort and fatal errors keep what Fortran's units had buffered, even from inside an I/O statement.
. "$SOURCE/tests/fortran/fortran.bash"

mkfifo silent
exec 3<>silent

# keeps_last_words STATUS COMMAND...
keeps_last_words() {
    rm -f model.log
    expect "$@"
    contains out 'negative depth'
    contains model.log 'negative depth'
}

build last_words abort.f90 -fopenmp
for way in abort in-print in-write threads; do
    keeps_last_words 3 ./last_words $way
    keeps_last_words 3 mpiexec -n 2 ./last_words $way
done
keeps_last_words failure mpiexec -n 2 ./last_words error
contains err MPI_ERR_RANK

# A library whose destructor calls MPI: during an abort, and as a fatal error after MPI_Finalize.
cat >solver.c <<'END'
#include <mpi.h>
__attribute__((destructor)) static void close_solver(void) { MPI_Barrier(MPI_COMM_WORLD); }
END
expect 0 mpicc -shared -fPIC solver.c -o libsolver.so
build with_solver abort.f90 -fopenmp -Wl,--no-as-needed "$PWD/libsolver.so"
keeps_last_words 3 mpiexec -n 2 ./with_solver abort
contains err 'aborted the job with code 3'
keeps_last_words failure mpiexec -n 1 ./with_solver finish
contains err 'after MPI_Finalize'
