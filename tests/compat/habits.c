/* What programs rely on beyond the standard, in the ABI that this is compiled for. Expectations
 * hold on Debian's build of that MPI too, unless `is_hearth` guards them. The standard ABI refuses
 * the slips of both. */
#include "check.h"

#if defined(MPICH) || defined(OPEN_MPI)
static const bool is_strict = false;
#else
static const bool is_strict = true;
#endif
static bool is_hearth;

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

static void check_extents(void)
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
}

/* What has no handler of its own follows MPI_COMM_WORLD's. It runs before that is changed. */
static void check_default_handlers(void)
{
    MPI_Comm older;
    MPI_Win win;
    MPI_Errhandler handler;
    int word;
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &older));
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    CHECK(MPI_Send(&word, 1, MPI_INT, world_size, 0, older) != MPI_SUCCESS);
    CHECK(MPI_Win_flush(world_size, win) != MPI_SUCCESS);
    OK(MPI_Win_get_errhandler(win, &handler));
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    OK(MPI_Win_free(&win));
    OK(MPI_Comm_free(&older));
}
#endif

#ifndef OPEN_MPI
static void check_negative_color(void)
{
    MPI_Comm part;
    int size;
    if (passes(MPI_Comm_split(MPI_COMM_WORLD, world_rank ? -7 : -1, 0, &part))) {
        OK(MPI_Comm_size(part, &size));
        CHECK_EQUAL(size, world_rank ? world_size - 1 : 1);
    }
}

static void check_unused_datatypes(void)
{
    MPI_Datatype raw;
    int words[3] = {0};
    OK(MPI_Type_vector(2, 1, 2, MPI_INT, &raw));
    passes(MPI_Bcast(NULL, 0, raw, 1, MPI_COMM_WORLD));
    if (is_hearth) /* MPICH 5 */
        passes(MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 1, MPI_COMM_WORLD));
    CHECK(MPI_Bcast(words, 1, raw, 1, MPI_COMM_WORLD) != MPI_SUCCESS);
}

static void check_logic_on_reals(void)
{
    double mine[] = {0.5 * world_rank, -2.5, 0}, got[3];
    if (!passes(MPI_Allreduce(mine, got, 3, MPI_DOUBLE, MPI_LXOR, MPI_COMM_WORLD)))
        return;
    CHECK(got[0] == 0 && got[1] == 1 && got[2] == 0);
    if (!is_hearth)
        return;
    float any[] = {0.25F, 0, 0};
    OK(MPI_Reduce_local((float[]){0, -3, 0}, any, 3, MPI_FLOAT, MPI_LOR));
    CHECK(any[0] == 1 && any[1] == 1 && any[2] == 0);
    long double both[] = {0.25, 0};
    OK(MPI_Reduce_local((long double[]){-4, 7}, both, 2, MPI_LONG_DOUBLE, MPI_LAND));
    CHECK(both[0] == 1 && both[1] == 0);
}
#endif

#ifndef MPICH
static void check_byte_arithmetic(void)
{
    unsigned char mine = 100 + 50 * world_rank, most, *sum;
    if (!passes(MPI_Allreduce(&mine, &most, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD)))
        return;
    CHECK_EQUAL(most, 200);
    MPI_Win win;
    OK(MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &sum, &win));
    *sum = 0;
    OK(MPI_Win_fence(0, win));
    OK(MPI_Accumulate(&mine, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, MPI_SUM, win));
    OK(MPI_Win_fence(0, win));
    CHECK_EQUAL(*sum, world_rank ? 0 : 450 % 256);
    OK(MPI_Win_free(&win));
}

static void check_aliased_own_blocks(void)
{
    int sum = world_rank + 1, all[3] = {0};
    if (passes(MPI_Reduce_local(&sum, &sum, 1, MPI_INT, MPI_SUM)))
        CHECK_EQUAL(sum, 2 * world_rank + 2);
    if (passes(MPI_Allreduce(&sum, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)))
        CHECK_EQUAL(sum, 12);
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

enum { LONG_BLOCK = 100000 };
static int blocks[3 * LONG_BLOCK];

static void fill_blocks(int count)
{
    for (int i = 0; i < 3 * count; i++)
        blocks[i] = 3 * i + world_rank;
}

/* Each rank's block must be the one that it had at this place. */
static void check_blocks(int count, int place)
{
    for (int i = 0; i < 3 * count; i++)
        CHECK_EQUAL(blocks[i], 3 * (place * count + i % count) + i / count);
}

/* Here what a rank sends lies where others' blocks arrive. */
static void check_one_buffer(int count)
{
    fill_blocks(count);
    if (passes(MPI_Allgather(blocks, count, MPI_INT, blocks, count, MPI_INT, MPI_COMM_WORLD)))
        check_blocks(count, 0);
    if (!is_hearth) /* Open MPI takes the next two, but gets them right only on some rank counts */
        return;
    fill_blocks(count);
    if (!passes(MPI_Alltoall(blocks, count, MPI_INT, blocks, count, MPI_INT, MPI_COMM_WORLD)))
        return;
    check_blocks(count, world_rank);
    int counts[] = {count, count, count};
    fill_blocks(count);
    OK(MPI_Alltoallv(blocks, counts, INTS(2 * count, count, 0), MPI_INT, blocks, counts,
                     INTS(0, count, 2 * count), MPI_INT, MPI_COMM_WORLD));
    check_blocks(count, 2 - world_rank);
}
#endif

int main(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    test_start();
#ifdef MPICH
    check_default_handlers();
    check_extents();
#endif
    test_return_errors();
    CHECK_EQUAL(world_size, 3);
    OK(MPI_Get_library_version(library, &length));
    is_hearth = strstr(library, "Hearth") == library;
#ifndef OPEN_MPI
    check_negative_color();
    check_unused_datatypes();
    check_logic_on_reals();
#endif
#ifndef MPICH
    check_byte_arithmetic();
    check_aliased_own_blocks();
    check_one_buffer(1);
    check_one_buffer(LONG_BLOCK);
#endif
    return test_finish();
}
