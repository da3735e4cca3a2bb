/* The calls that MPI 3.0 removed, and the markers MPI_LB and MPI_UB. The bounds are by
 * MPI 2.2, 4.1.6. */
/* ranks: 2 */
/* standard ABI only */
#include "check.h"

#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define TYPES(...) ((MPI_Datatype[]){__VA_ARGS__})

static MPI_Datatype with_bounds(MPI_Datatype type, MPI_Aint wanted_lb, MPI_Aint wanted_ub)
{
    MPI_Aint lb, ub, extent;
    OK(MPI_Type_lb(type, &lb));
    OK(MPI_Type_ub(type, &ub));
    OK(MPI_Type_extent(type, &extent));
    CHECK_EQUAL(lb, wanted_lb);
    CHECK_EQUAL(ub, wanted_ub);
    CHECK_EQUAL(extent, wanted_ub - wanted_lb);
    return type;
}

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Aint first_at, MPI_Datatype second,
                            MPI_Aint second_at)
{
    MPI_Datatype type;
    OK(MPI_Type_create_struct(2, INTS(1, 1), AINTS(first_at, second_at), TYPES(first, second),
                              &type));
    return type;
}

static void check_bounds(void)
{
    MPI_Datatype both, twice, strided, listed;
    OK(MPI_Type_struct(3, INTS(1, 1, 1), AINTS(-3, 0, 6), TYPES(MPI_LB, MPI_INT, MPI_UB), &both));
    OK(MPI_Type_contiguous(2, with_bounds(both, -3, 6), &twice));
    with_bounds(twice, -3, 15);
    OK(MPI_Type_hvector(2, 1, 20, both, &strided));
    with_bounds(strided, -3, 26);
    OK(MPI_Type_hindexed(2, INTS(1, 2), AINTS(40, 0), both, &listed));
    with_bounds(listed, -3, 46);

    /* A marker fixes its own bound alone, also inside another type. */
    MPI_Datatype upper = with_bounds(pair_of(MPI_INT, 8, MPI_UB, 10), 8, 10);
    with_bounds(pair_of(upper, 0, MPI_DOUBLE, 16), 8, 10);
    with_bounds(pair_of(upper, 0, MPI_DOUBLE, 0), 0, 10);
    MPI_Datatype lower = with_bounds(pair_of(MPI_LB, 2, MPI_INT, 4), 2, 10);
    with_bounds(pair_of(MPI_CHAR, 0, lower, 0), 2, 10);
    with_bounds(pair_of(MPI_UB, 5, MPI_UB, 9), 5, 9);
}

static void check_decoding(void)
{
    MPI_Datatype members[2];
    int integers[3], size, length;
    MPI_Aint places[2];
    char name[MPI_MAX_OBJECT_NAME];
    OK(MPI_Type_get_contents(pair_of(MPI_INT, 0, MPI_UB, 8), 3, 2, 2, integers, places, members));
    CHECK(members[1] == MPI_UB && places[1] == 8);
    OK(MPI_Type_size(MPI_LB, &size));
    CHECK_EQUAL(size, 0);
    OK(MPI_Type_get_name(MPI_UB, name, &length));
    CHECK(strcmp(name, "MPI_UB") == 0);
}

static void check_transfers(void)
{
    int values[4] = {1, -1, 2, -1}, sums[4] = {0}, count;
    MPI_Aint first, third;
    OK(MPI_Address(&values[0], &first));
    OK(MPI_Address(&values[2], &third));
    MPI_Datatype spaced = pair_of(MPI_INT, 0, MPI_UB, third - first);
    OK(MPI_Type_commit(&spaced));
    OK(MPI_Allreduce(values, sums, 2, spaced, MPI_SUM, MPI_COMM_WORLD));
    CHECK(sums[0] == 2 && sums[1] == 0 && sums[2] == 4 && sums[3] == 0);

    /* A marker by itself is no data. */
    MPI_Status status;
    MPI_Aint bytes;
    OK(MPI_Sendrecv(values, 3, MPI_UB, 0, 0, sums, 3, MPI_LB, 0, 0, MPI_COMM_SELF, &status));
    OK(MPI_Get_elements(&status, MPI_UB, &count));
    CHECK_EQUAL(count, 0);
    OK(MPI_Pack_external_size("external32", 3, MPI_UB, &bytes));
    CHECK_EQUAL(bytes, 0);
    OK(MPI_Allreduce(values, sums, 2, MPI_UB, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(sums[0], 2);
}

static int raised;

static void note_error(MPI_Comm *comm, int *code, ...) // NOLINT(readability-non-const-parameter)
{
    raised = *comm == MPI_COMM_WORLD ? *code : -1;
}

static void check_error_handlers(void)
{
    MPI_Errhandler made, found;
    OK(MPI_Errhandler_create(note_error, &made));
    OK(MPI_Errhandler_set(MPI_COMM_WORLD, made));
    OK(MPI_Errhandler_get(MPI_COMM_WORLD, &found));
    CHECK(found == made);
    MPI_Bcast(&raised, 1, MPI_INT, 5, MPI_COMM_WORLD);
    CHECK_EQUAL(raised, MPI_ERR_ROOT);
}

int main(void)
{
    test_start();
    check_bounds();
    check_decoding();
    check_transfers();
    check_error_handlers();
    return test_finish();
}
