# Only the root finds this gather large enough to set up slots. It must not take the other rank's
# data for the address of a control block.
. "$SOURCE/tests/script.bash"

compile gather <<'END'
int main(void)
{
    enum { LARGE = 100000 };
    static char block[LARGE], all[2 * LARGE];
    test_start();
    memset(block, 'x', LARGE);
    MPI_Gather(block, world_rank ? 32 : LARGE, MPI_CHAR, all, LARGE, MPI_CHAR, 0, MPI_COMM_WORLD);
    return test_finish();
}
END
expect failure mpiexec -n 2 ./gather
contains err 'rank 0: MPI_Gather waits'
