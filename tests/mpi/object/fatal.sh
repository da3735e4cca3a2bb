# A fatal error ends the job with its class, after a line that names the rank, the call and the cause.
. "$SOURCE/tests/script.bash"

compile fatal <<'C'
int main(int argc, char **argv)
{
    MPI_Comm comm;
    if (argc > 1)
        return MPI_Info_set(MPI_INFO_NULL, argv[1], "") == MPI_ERR_INFO ? 0 : 1;
    test_start();
    MPI_Comm_split(MPI_COMM_WORLD, world_rank == 1 ? -7 : 0, 0, &comm);
    return test_finish();
}
C

expect 13 mpiexec -n 3 ./fatal
contains err '^hearth: rank 1: MPI_Comm_split: color is -7; .*\(MPI_ERR_ARG\)$'

expect 34 ./fatal before-init
contains err '^hearth: MPI_Info_set: info is MPI_INFO_NULL'

export HEARTH_INITIAL_ERRHANDLER=mpi_errors_return
expect 0 ./fatal before-init
expect 0 mpiexec -n 3 ./fatal
