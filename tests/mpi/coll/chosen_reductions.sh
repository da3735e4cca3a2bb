# Which algorithm a reduction gets, and that ranks which choose different ones all report it.
. "$SOURCE/tests/script.bash"

compile reduce <<'END'
int main(void)
{
    enum { LONG = 3000 };
    static int in[LONG], out[LONG];
    test_start();
    test_return_errors();
    out[0] = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int count = 1; count <= LONG; count *= LONG) {
        MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(in[0], world_size);
        MPI_Scan(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(in[0], world_rank + 1);
        MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    }
    for (int odd = 0; getenv("DISAGREE") && odd < world_size; odd += 9) {
        int count = world_rank == odd ? LONG : 1;
        CHECK_ERROR(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
        CHECK_ERROR(MPI_Scan(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
        MPI_Allreduce(out, in, LONG, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(in[0], world_size);
    }
    return test_finish();
}
END
export HEARTH_COLL_TRACE=yes HEARTH_COLL_SLOTS_AFTER=0 HEARTH_SPIN_MICROSECONDS=0

HEARTH_CROWDED=no DISAGREE=yes expect 0 mpiexec -n 19 ./reduce
contains err 'barrier of 0 bytes on 19 ranks: doubling'
for kind in allreduce scan reduce; do
    contains err " $kind of 4 bytes on 19 ranks: doubling"
    contains err " $kind of 12000 bytes on 19 ranks: layered"
done

HEARTH_CROWDED=yes expect 0 mpiexec -n 19 ./reduce
contains err 'barrier of 0 bytes on 19 ranks: tree'
contains err 'allreduce of 12000 bytes on 19 ranks: tree'
contains err 'scan of 12000 bytes on 19 ranks: layered'
