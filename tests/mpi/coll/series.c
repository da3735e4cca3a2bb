/* Long series of collectives in which ranks drift apart, so that slots are reused as soon as they
 * may be. From 17 ranks on, checkpoints say when that is. */
/* ranks: 2 3 17 */
/* clang-format off */
/* settings: HEARTH_COLL_ALGORITHM=tree HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_COLL_ALGORITHM=flat */
/* clang-format on */
#include "check.h"

#include <unistd.h>

enum kind { BCAST, REDUCE, GATHER, SCATTER, ALLTOALL, ALLREDUCE, KINDS };
enum { MOST_WORDS = 17000, MANY_RANKS = 32 };

static int *out, *in, number;

static int word(int from, int to, int index)
{
    return number * 1009 + from * 101 + to * 11 + index;
}

static void fill(int blocks, int count)
{
    for (int to = 0; to < blocks; to++)
        for (int i = 0; i < count; i++)
            out[to * count + i] = word(world_rank, to, i);
}

static void check_block(const int *block, int count, int from, int to)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(block[i], word(from, to, i));
}

static void check_sum(int count)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(in[i], (word(0, 0, i) + word(world_size - 1, 0, i)) * world_size / 2);
}

static void call(enum kind kind, int count, int root)
{
    MPI_Comm world = MPI_COMM_WORLD;
    number++;
    fill(kind == SCATTER || kind == ALLTOALL ? world_size : 1, count);
    switch (kind) {
    case BCAST:
        MPI_Bcast(out, count, MPI_INT, root, world);
        check_block(out, count, root, 0);
        break;
    case REDUCE:
        MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, root, world);
        check_sum(world_rank == root ? count : 0);
        break;
    case GATHER:
        MPI_Gather(out, count, MPI_INT, in, count, MPI_INT, root, world);
        for (int from = 0; world_rank == root && from < world_size; from++)
            check_block(&in[from * count], count, from, 0);
        break;
    case SCATTER:
        MPI_Scatter(out, count, MPI_INT, in, count, MPI_INT, root, world);
        check_block(in, count, root, world_rank);
        break;
    case ALLTOALL:
        MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, world);
        for (int from = 0; from < world_size; from++)
            check_block(&in[from * count], count, from, world_rank);
        break;
    default:
        MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, world);
        check_sum(count);
    }
}

static void drift_apart(void)
{
    enum { BURSTS = 6 * KINDS, LONGEST_BURST = 40 };
    const int counts[] = {1, 13, 200, world_size <= 3 ? MOST_WORDS : 600};
    uint64_t seed = 1;
    for (int burst = 0; burst < BURSTS; burst++) {
        int root = (int)(test_random(&seed) % world_size), rotates = burst / KINDS % 2;
        int count = 0, length = 1 + (int)(test_random(&seed) % LONGEST_BURST);
        if (test_random(&seed) % world_size == (uint64_t)world_rank)
            usleep(2000);
        for (int i = 0; i < length; i++) {
            if (i == 0 || test_random(&seed) % 5 == 0)
                count = counts[test_random(&seed) % LENGTH_OF(counts)];
            call(burst % KINDS, count, (root + rotates * i) % world_size);
        }
    }
}

/* Among many ranks there is time for only a small call of each kind, and one of several chunks. */
static void call_each_twice(void)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        call(kind, 2, world_size / 2);
        call(kind,
             kind == SCATTER || kind == ALLTOALL ? 70
             : kind == GATHER                    ? 256
                                                 : MOST_WORDS,
             world_size - 1);
    }
}

int main(void)
{
    test_start();
    out = test_allocate(MOST_WORDS * sizeof *out * MANY_RANKS);
    in = test_allocate(MOST_WORDS * sizeof *in * MANY_RANKS);
    if (world_size < MANY_RANKS)
        drift_apart();
    else
        call_each_twice();
    free(out);
    free(in);
    return test_finish();
}
