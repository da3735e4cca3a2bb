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
