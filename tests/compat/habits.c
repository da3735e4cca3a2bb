/* What programs rely on beyond the standard, in the ABI that this is compiled for. Every
 * expectation holds on that MPI itself. With an argument it expects the slips to be refused
 * instead. */
#include "check.h"

static bool is_strict;

/* Whether the slip has passed, and so has a result to check. */
static bool passes(int code)
{
    CHECK_EQUAL(code != MPI_SUCCESS, is_strict);
    return !is_strict;
}

#ifdef MPICH
static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lb, extent;
    OK(MPI_Type_get_extent(type, &lb, &extent));
    return extent;
}

static void check_habits(void)
{
    MPI_Datatype type, wide;
    MPI_Aint places[] = {0, 12};
    OK(MPI_Type_create_hvector(2, 1, 12, MPI_DOUBLE, &type));
    CHECK_EQUAL(extent_of(type), 20);
    OK(MPI_Type_create_struct(2, INTS(1, 1), places, (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE},
                              &type));
    CHECK_EQUAL(extent_of(type), 20);
    OK(MPI_Type_create_resized(MPI_DOUBLE, 0, 10, &wide));
    OK(MPI_Type_create_struct(2, INTS(1, 1), places, (MPI_Datatype[]){wide, MPI_CHAR}, &type));
    CHECK_EQUAL(extent_of(type), 16);

    MPI_Comm part;
    int size;
    if (passes(MPI_Comm_split(MPI_COMM_WORLD, world_rank ? -7 : -1, 0, &part))) {
        OK(MPI_Comm_size(part, &size));
        CHECK_EQUAL(size, world_rank ? world_size - 1 : 1);
    }
}
#else
static void check_habits(void)
{
    unsigned char mine = 100 + 50 * world_rank, most;
    if (passes(MPI_Allreduce(&mine, &most, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD)))
        CHECK_EQUAL(most, 200);
    int sum = world_rank + 1, all[3] = {0};
    if (passes(MPI_Allreduce(&sum, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)))
        CHECK_EQUAL(sum, 6);
    int *own = &all[world_rank];
    *own = 10 + world_rank;
    if (!passes(MPI_Allgather(own, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD)))
        return;
    CHECK(all[0] == 10 && all[1] == 11 && all[2] == 12);
    *own += 10;
    OK(MPI_Gather(own, 1, MPI_INT, all, 1, MPI_INT, 1, MPI_COMM_WORLD));
    OK(MPI_Scatter(all, 1, MPI_INT, own, 1, MPI_INT, 1, MPI_COMM_WORLD));
    OK(MPI_Scan(own, own, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(*own, INTS(20, 41, 63)[world_rank]);
}
#endif

int main(int argc, char **argv)
{
    (void)argv;
    is_strict = argc > 1;
    test_start();
    test_return_errors();
    CHECK_EQUAL(world_size, 3);
    check_habits();
    return test_finish();
}
