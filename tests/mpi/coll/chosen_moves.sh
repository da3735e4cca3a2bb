# Which algorithm moves data, by HEARTH_COLL_TRACE.
. "$SOURCE/tests/script.bash"

compile moves <<'END'
int main(void)
{
    enum { MOST = 32 };
    static int out[MOST], in[MOST], ones[MOST], starts[MOST];
    test_start();
    for (int i = 0; i < MOST; i++)
        ones[i] = 1, starts[i] = i;
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &world_size, ones, 0, &ring);
    MPI_Bcast(out, 3, MPI_INT, 0, ring);
    MPI_Gatherv(out, 1, MPI_INT, in, ones, starts, MPI_INT, 0, ring);
    MPI_Scatterv(out, ones, starts, MPI_INT, in, 1, MPI_INT, 0, ring);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring);
    MPI_Alltoallv(out, ones, starts, MPI_INT, in, ones, starts, MPI_INT, ring);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring);
    MPI_Comm_free(&ring);
    return test_finish();
}
END

export HEARTH_COLL_TRACE=yes HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0
export HWLOC_SYNTHETIC='package:2 numa:2 l3:2 core:3 pu:1'

# chooses BCAST_ALGORITHM IRREGULAR_ALGORITHM ALL_PAIRS_ALGORITHM
chooses() {
    expect 0 mpiexec -n 18 --map-by core --bind-to core ./moves
    contains err "bcast of 12 bytes on 18 ranks: $1"
    for kind in gatherv scatterv neighbours; do
        contains err "$kind of 0 bytes on 18 ranks: $2"
    done
    contains err "alltoallv of 0 bytes on 18 ranks: $3"
    contains err "alltoall of 4 bytes on 18 ranks: $3"
}

chooses relayed direct flat
HEARTH_COLL_SLOTS_AFTER=0 chooses tree flat flat
HEARTH_COLL_ALGORITHM=direct chooses direct direct direct
HEARTH_COLL_ALGORITHM=ferried chooses flat flat flat

compile allgathers <<'END'
int main(void)
{
    static const int sizes[] = {24, 25, 48, 49, 192, 193, 1024, 1025};
    static char out[1025], in[33 * 1025];
    test_start();
    memset(out, world_rank, sizeof out);
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        MPI_Allgather(out, sizes[i], MPI_CHAR, in, sizes[i], MPI_CHAR, MPI_COMM_WORLD);
        for (int at = 0; at < world_size * sizes[i]; at++)
            CHECK_EQUAL(in[at], at / sizes[i]);
    }
    MPI_Request request;
    MPI_Iallgather(out, 100, MPI_CHAR, in, 100, MPI_CHAR, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return test_finish();
}
END

# packs TOPOLOGY SIZES: an allgather of these sizes is layered, and one of the others is flat.
packs() {
    HWLOC_SYNTHETIC=$1 HEARTH_COLL_SLOTS_AFTER=0 expect 0 mpiexec -n 33 --map-by core --bind-to core ./allgathers
    for size in 24 25 48 49 192 193 1024 1025; do
        [[ " $2 " == *" $size "* ]] && algorithm=layered || algorithm=flat
        contains err "allgather of $size bytes on 33 ranks: $algorithm"
    done
    contains err "allgather of 100 bytes on 33 ranks: layered"
}

packs 'package:2 l3:3 core:6 pu:1' '24 49 192'
packs 'package:1 l3:1 core:36 pu:1' '49 192 193 1024'
