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

compile sizes <<'END'
int main(void)
{
    static const int sizes[] = {512, 513, 768, 769, 1024, 1025, 1152, 1153};
    static unsigned char in[1153], out[1153];
    test_start();
    memset(out, 1, sizeof out);
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        MPI_Allreduce(out, in, sizes[i], MPI_UNSIGNED_CHAR, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(in[sizes[i] - 1], world_size);
        MPI_Scan(out, in, sizes[i], MPI_UNSIGNED_CHAR, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(in[sizes[i] - 1], world_rank + 1);
        MPI_Reduce(out, in, sizes[i], MPI_UNSIGNED_CHAR, MPI_SUM, 0, MPI_COMM_WORLD);
        CHECK(world_rank > 0 || in[sizes[i] - 1] == world_size);
    }
    return test_finish();
}
END

# changes RANKS CORES_PER_L3 KINDS ALGORITHM SIZE: longer reductions of these kinds are layered.
changes() {
    HEARTH_CROWDED=no HWLOC_SYNTHETIC="l3:$((72 / $2)) core:$2 pu:1" \
        expect 0 mpiexec -n "$1" --map-by core --bind-to core ./sizes
    for kind in $3; do
        contains err " $kind of $5 bytes on $1 ranks: $4"
        contains err " $kind of $(($5 + 1)) bytes on $1 ranks: layered"
    done
}

changes 12 4 reduce flat 1024
changes 16 4 reduce flat 512
changes 16 4 'allreduce scan' doubling 512
changes 17 4 'allreduce scan' doubling 1152
changes 17 9 'allreduce scan reduce' doubling 512
changes 65 8 'allreduce scan' doubling 768
