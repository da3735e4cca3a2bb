/* Two ranks meet on one line for barriers and tiny allreduces, and on their flags for all else. */
/* ranks: 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_COLL_SLOTS_AFTER=0 */
/* settings: HEARTH_CROWDED=yes HEARTH_COLL_ALGORITHM=flat */
#include "../check.h"

enum { ROUNDS = 3000, MOST_INTS = 20, UNTOUCHED = -7 };

static MPI_Comm pair;
static int rank;

static int value_of(int member, int round, int i)
{
    return 1000 * round + 100 * member + i;
}

static void subtract(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i] = ((int *)left)[i] - ((int *)right)[i];
}

static void allreduce(int round, int count, MPI_Op op, uint64_t form)
{
    int own[MOST_INTS], result[MOST_INTS + 1];
    for (int i = 0; i < count; i++)
        own[i] = result[i] = value_of(rank, round, i);
    result[count] = UNTOUCHED;
    const void *input = form & 1 ? MPI_IN_PLACE : own;
    MPI_Request request = MPI_REQUEST_NULL;
    if (form & 2)
        CHECK_EQUAL(MPI_Iallreduce(input, result, count, MPI_INT, op, pair, &request), MPI_SUCCESS);
    else
        CHECK_EQUAL(MPI_Allreduce(input, result, count, MPI_INT, op, pair), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    for (int i = 0, sign = op == MPI_SUM ? 1 : -1; i < count; i++)
        CHECK_EQUAL(result[i], value_of(0, round, i) + sign * value_of(1, round, i));
    CHECK_EQUAL(result[count], UNTOUCHED);
}

/* A root runs ahead in these. */
static void bcasts(int round, int root, int count)
{
    for (int i = 0; i < count; i++) {
        int value = value_of(rank, round, i);
        MPI_Bcast(&value, 1, MPI_INT, root, pair);
        CHECK_EQUAL(value, value_of(root, round, i));
    }
}

/* The barrier must not end before the other rank's message has been sent. */
static void barrier(int round)
{
    int found, seen;
    MPI_Send(&round, 1, MPI_INT, 1 - rank, 0, pair);
    CHECK_EQUAL(MPI_Barrier(pair), MPI_SUCCESS);
    MPI_Iprobe(1 - rank, 0, pair, &found, MPI_STATUS_IGNORE);
    CHECK(found);
    MPI_Recv(&seen, 1, MPI_INT, 1 - rank, 0, pair, MPI_STATUS_IGNORE);
    CHECK_EQUAL(seen, round);
}

static void mixed_calls(void)
{
    MPI_Op ordered;
    MPI_Op_create(subtract, 0, &ordered);
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t dice = test_random(&seed);
        if (dice % 8 == 0)
            bcasts(round, (int)(dice >> 8 & 1), (int)(dice >> 16) & 31);
        else if (dice % 8 == 1)
            barrier(round);
        else
            allreduce(round, (int)(dice >> 8 & 7), dice >> 16 & 1 ? MPI_SUM : ordered, dice >> 24);
    }
    MPI_Op_free(&ordered);
}

/* Both counts on the line, or only one. Either way both ranks are told, and stay in step. */
static void disagreements(void)
{
    static const int counts[] = {1, 4, 5, 12, MOST_INTS};
    int own[MOST_INTS] = {0}, result[MOST_INTS];
    for (int first = 0; first < LENGTH_OF(counts); first++)
        for (int second = 0; second < LENGTH_OF(counts); second++) {
            int count = counts[rank == 0 ? first : second];
            CHECK_ERROR(MPI_Allreduce(own, result, count, MPI_INT, MPI_SUM, pair),
                        first == second ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
            allreduce(first, 2, MPI_SUM, 0);
        }
}

int main(void)
{
    test_start();
    test_return_errors();
    MPI_Comm_split(MPI_COMM_WORLD, world_rank >= world_size - 2, -world_rank, &pair);
    MPI_Comm_rank(pair, &rank);
    if (world_rank >= world_size - 2) {
        mixed_calls();
        disagreements();
    }
    MPI_Comm_free(&pair);
    return test_finish();
}
