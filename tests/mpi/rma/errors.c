/* Each misuse gives its error class, changes nothing, and leaves the window usable. */
/* ranks: 1 3 */
#include "windows.h"

#include <sys/sysinfo.h>

enum { CELLS = 8, BYTES = CELLS * sizeof(int) };

static int target, values[CELLS + 1] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, results[CELLS];

static int put(const struct window *w, MPI_Aint offset, int count)
{
    return MPI_Put(values, count, MPI_INT, target, at(w, target, offset), count, MPI_INT, w->win);
}

static void check_no_epoch_opens(const struct window *w)
{
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock_all(0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win), MPI_ERR_RMA_SYNC);
    MPI_Win copy = w->win;
    CHECK_ERROR(MPI_Win_free(&copy), MPI_ERR_RMA_SYNC);
    CHECK(copy == w->win);
}

static void check_no_epoch_is_open(const struct window *w)
{
    int flag;
    CHECK_ERROR(put(w, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(
        MPI_Fetch_and_op(values, results, MPI_INT, target, at(w, target, 0), MPI_SUM, w->win),
        MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(target, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush(target, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush_all(w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_wait(w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_test(w->win, &flag), MPI_ERR_RMA_SYNC);
}

static void test_epochs(const struct window *w)
{
    check_no_epoch_is_open(w);

    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win), MPI_SUCCESS);
    check_no_epoch_opens(w);
    CHECK_ERROR(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC);
    if (target != world_rank)
        CHECK_ERROR(
            MPI_Get(results, 1, MPI_INT, world_rank, at(w, world_rank, 0), 1, MPI_INT, w->win),
            MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(target, w->win), MPI_SUCCESS);
    check_no_epoch_is_open(w);

    CHECK_ERROR(MPI_Win_lock_all(0, w->win), MPI_SUCCESS);
    check_no_epoch_opens(w);
    CHECK_ERROR(MPI_Win_unlock(target, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(w->win), MPI_SUCCESS);

    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win), MPI_SUCCESS);
    check_no_epoch_opens(w);
    CHECK_ERROR(put(w, 0, 1), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(w->win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_wait(w->win), MPI_SUCCESS);

    CHECK_ERROR(MPI_Win_fence(0, w->win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Get(results, 1, MPI_INT, target, at(w, target, 0), 1, MPI_INT, w->win),
                MPI_SUCCESS);
    check_no_epoch_opens(w);
    CHECK_ERROR(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win), MPI_SUCCESS);
    check_no_epoch_is_open(w);
}

static void test_ranges(const struct window *w)
{
    MPI_Datatype gapped, backwards;
    MPI_Type_vector(2, 1, CELLS, MPI_INT, &gapped);
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&gapped);
    MPI_Type_commit(&backwards);
    MPI_Aint start = at(w, target, 0), end = at(w, target, BYTES);
    MPI_Win win = w->win;
    CHECK_ERROR(put(w, 0, CELLS + 1), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(put(w, BYTES - 3, 1), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(put(w, -1, 1), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(put(w, BYTES, 0), MPI_SUCCESS);
    CHECK_ERROR(MPI_Put(values, 1, MPI_INT, target, INTPTR_MAX, 1, MPI_INT, win),
                MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Put(values, 2, MPI_INT, target, start, 1, gapped, win), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Accumulate(values, 2, MPI_INT, target, start, 1, backwards, MPI_SUM, win),
                MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Get_c(results, INT64_C(1) << 40, MPI_INT, target, start, INT64_C(1) << 40,
                          MPI_INT, win),
                MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Fetch_and_op(values, results, MPI_INT, target, end, MPI_SUM, win),
                MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Compare_and_swap(values, values, results, MPI_INT, target, end, win),
                MPI_ERR_RMA_RANGE);
    MPI_Type_free(&gapped);
    MPI_Type_free(&backwards);
}

static void user_op(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    CHECK(!"a window runs a user's operation");
}

static void test_arguments(const struct window *w)
{
    MPI_Aint start = at(w, target, 0);
    MPI_Win win = w->win;
    MPI_Datatype mixed;
    MPI_Op op;
    MPI_Op_create(user_op, true, &op);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_UNSIGNED}, &mixed);
    CHECK_ERROR(MPI_Put(values, 1, mixed, target, start, 1, mixed, win), MPI_ERR_TYPE);
    MPI_Type_commit(&mixed);
    CHECK_ERROR(MPI_Put(values, 1, MPI_INT, world_size, start, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Put(values, -1, MPI_INT, target, start, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Put(NULL, 1, MPI_INT, target, start, 1, MPI_INT, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Put(values, 2, MPI_INT, target, start, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Get(results, 1, MPI_INT, target, start, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Accumulate(values, 1, MPI_INT, target, start, 1, MPI_INT, op, win), MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(values, 1, MPI_FLOAT, target, start, 1, MPI_FLOAT, MPI_BOR, win),
                MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(values, 1, MPI_FLOAT, target, start, 1, MPI_INT, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Accumulate(values, 1, mixed, target, start, 1, mixed, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Fetch_and_op(values, results, mixed, target, start, MPI_SUM, win),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Fetch_and_op(values, NULL, MPI_INT, target, start, MPI_SUM, win),
                MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Compare_and_swap(values, values, results, MPI_FLOAT, target, start, win),
                MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Win_flush(-7, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Win_lock(0, target, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, target, MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    CHECK_ERROR(MPI_Win_fence(MPI_MODE_NOCHECK, win), MPI_ERR_ASSERT);
    CHECK_ERROR(MPI_Win_attach(win, w->base + 1, 1),
                w->is_dynamic ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);
    CHECK_ERROR(MPI_Win_detach(win, w->base + 1),
                w->is_dynamic ? MPI_ERR_BASE : MPI_ERR_RMA_FLAVOR);
    MPI_Type_free(&mixed);
    MPI_Op_free(&op);
}

/* Fast paths come before the checks. Each call here is one argument away from taking one. */
static void test_near_misses(const struct window *w)
{
    MPI_Aint start = at(w, target, 0);
    MPI_Win win = w->win;
    MPI_Request *nowhere = NULL;
    for (int i = 0; i < 4; i++) {
        void *handle = (void *[]){NULL, MPI_DATATYPE_NULL, MPI_COMM_WORLD, win}[i];
        CHECK_ERROR(MPI_Put(values, 1, handle, target, start, 1, handle, win), MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Get(results, 1, handle, target, start, 1, handle, win), MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Fetch_and_op(values, results, handle, target, start, MPI_SUM, win),
                    MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Compare_and_swap(values, values, results, handle, target, start, win),
                    MPI_ERR_TYPE);
        CHECK_ERROR(MPI_Fetch_and_op(values, results, MPI_INT, target, start, handle, win),
                    MPI_ERR_OP);
    }
    CHECK_ERROR(MPI_Accumulate(values, 1, MPI_INT, target, start, 1, MPI_INT, MPI_OP_NULL, win),
                MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(values, -1, MPI_INT, target, start, -1, MPI_INT, MPI_SUM, win),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Accumulate(NULL, 1, MPI_INT, target, start, 1, MPI_INT, MPI_SUM, win),
                MPI_ERR_BUFFER);
    CHECK_ERROR(
        MPI_Accumulate(values, CELLS + 1, MPI_INT, target, start, CELLS + 1, MPI_INT, MPI_SUM, win),
        MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Get_accumulate(values, 2, MPI_INT, results, 1, MPI_INT, target, start, 2,
                                   MPI_INT, MPI_SUM, win),
                MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Fetch_and_op(NULL, results, MPI_INT, target, start, MPI_SUM, win),
                MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Compare_and_swap(values, NULL, results, MPI_INT, target, start, win),
                MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Get(NULL, 1, MPI_INT, target, start, 1, MPI_INT, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Get(results, 1, MPI_INT, -7, start, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Rput(values, 1, MPI_INT, target, start, 1, MPI_INT, win, nowhere), MPI_ERR_ARG);
    MPI_Count wraps_to_one = ((MPI_Count)1 << 62) + 1;
    CHECK_ERROR(MPI_Put_c(values, wraps_to_one, MPI_INT, target, start, wraps_to_one, MPI_INT, win),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Put(values, 1, MPI_INT, target, start, 1, MPI_INT, MPI_WIN_NULL), MPI_ERR_WIN);
    CHECK_ERROR(MPI_Win_flush(target, (MPI_Win)MPI_COMM_WORLD), MPI_ERR_WIN);
}

/* One rank's bad argument fails the call on all. */
static void test_creation(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Info none = MPI_INFO_NULL, crooked = info_with("mpi_minimum_memory_alignment", "48");
    MPI_Info nowhere = info_with("hearth_membind", "elsewhere");
    MPI_Aint huge = (MPI_Aint)1 << 45;
    bool is_last = world_rank == world_size - 1;
    MPI_Win win;
    void *base;
    CHECK_ERROR(MPI_Win_create(values, is_last ? -1 : 4, 1, none, world, &win), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Win_create(values, 4, is_last ? 0 : 1, none, world, &win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Win_create(is_last ? NULL : values, 4, 1, none, world, &win), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Win_allocate(is_last ? huge : 8, 1, none, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate_shared(is_last ? huge : 8, 1, none, world, &base, &win),
                MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate_shared(INTPTR_MAX, 1, none, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate(8, 1, crooked, world, &base, &win), MPI_ERR_INFO_VALUE);
    CHECK_ERROR(MPI_Win_allocate(8, 1, nowhere, world, &base, &win), MPI_ERR_ARG);
    CHECK(win == MPI_WIN_NULL);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_WIN);
    MPI_Info_free(&crooked);
    MPI_Info_free(&nowhere);

    /* Each part may fit in the machine; all of them cannot. */
    struct sysinfo machine;
    CHECK(sysinfo(&machine) == 0);
    MPI_Aint half = (MPI_Aint)((machine.totalram + machine.totalswap) * machine.mem_unit / 2);
    if (world_size > 2)
        CHECK_ERROR(MPI_Win_allocate(half, 1, none, world, &base, &win), MPI_ERR_NO_MEM);
}

static void test_stranger_in_group(void)
{
    struct window w = window_open_on(MPI_COMM_SELF, CREATED, BYTES);
    MPI_Group stranger = group_of(1, &target);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_post(stranger, 0, w.win), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Win_start(stranger, 0, w.win), MPI_ERR_GROUP);
    MPI_Group_free(&stranger);
    window_close(&w);
}

int main(void)
{
    test_start();
    test_return_errors();
    target = (world_rank + 1) % world_size;
    test_creation();
    if (world_size > 1)
        test_stranger_in_group();
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct window w = window_open(kind, BYTES);
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
        test_epochs(&w);
        MPI_Win_lock_all(0, w.win);
        test_ranges(&w);
        test_arguments(&w);
        test_near_misses(&w);
        MPI_Win_unlock_all(w.win);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < BYTES; i++)
            CHECK_EQUAL(w.base[i], 0);
        window_close(&w);
    }
    return test_finish();
}
