/* One-sided workloads. Every rank works on the window of its right neighbour. A window holds two
 * messages, used in turn, so that one can be checked while the next arrives. */
#include "workload.h"

static MPI_Win window;
static char *exposed;
static long rounds_seen;

static MPI_Aint offset_of(long round)
{
    return (MPI_Aint)(round % 2) * bytes;
}

static void allocate_window(void)
{
    make_buffers(1);
    MPI_Win_allocate(2 * (MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
}

static int prepare_fence(void)
{
    allocate_window();
    MPI_Win_fence(0, window);
    return 1;
}

static int prepare_fence_malloc(void)
{
    make_buffers(2);
    exposed = in;
    MPI_Win_create(exposed, 2 * (MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    return 1;
}

static void put_fence(long round)
{
    write_message(out, round, rank);
    MPI_Put(out, bytes, MPI_BYTE, right, offset_of(round), bytes, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    check_message(exposed + offset_of(round), round, left);
}

static void free_window(void)
{
    MPI_Win_free(&window);
}

/* Makes every rank's stores and flushed operations visible to all. */
static void settle(void)
{
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window);
}

static int prepare_passive(void)
{
    allocate_window();
    MPI_Win_lock_all(0, window);
    write_message(exposed, 0, rank);
    write_message(exposed + bytes, 1, rank);
    settle();
    return 1;
}

static void finish_passive(void)
{
    MPI_Win_unlock_all(window);
    free_window();
}

static void put_flush(long round)
{
    write_message(out, round, rank);
    MPI_Put(out, bytes, MPI_BYTE, right, 0, bytes, MPI_BYTE, window);
    MPI_Win_flush(right, window);
    rounds_seen = round + 1;
}

/* A passive target cannot know when a put has arrived, so it checks only the last. */
static void finish_put(void)
{
    settle();
    check_message(exposed, rounds_seen - 1, left);
    finish_passive();
}

static void get_flush(long round)
{
    MPI_Get(in, bytes, MPI_BYTE, right, offset_of(round), bytes, MPI_BYTE, window);
    MPI_Win_flush(right, window);
    check_message(in, round % 2, right);
}

static int prepare_counters(void)
{
    require(bytes >= (int)sizeof(uint64_t), "a counter needs 8 bytes");
    prepare_passive();
    memset(exposed, 0, bytes);
    settle();
    return 1;
}

static void accumulate_flush(long round)
{
    int count = bytes / (int)sizeof(uint64_t);
    for (int i = 0; i < count; i++)
        ((uint64_t *)out)[i] = i + 1;
    MPI_Accumulate(out, count, MPI_UINT64_T, right, 0, count, MPI_UINT64_T, MPI_SUM, window);
    MPI_Win_flush(right, window);
    rounds_seen = round + 1;
}

static void finish_accumulate(void)
{
    settle();
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
        require(((uint64_t *)exposed)[i] == (i + 1) * rounds_seen, "an accumulate was lost");
    finish_passive();
}

static void fetch_add(long round)
{
    uint64_t one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_UINT64_T, right, 0, MPI_SUM, window);
    MPI_Win_flush(right, window);
    require(before == (uint64_t)round, "a counter is wrong");
}

const struct workload window_workloads[] = {
    {"put_fence", prepare_fence, .step = put_fence, .finish = free_window},
    {"put_fence_malloc", prepare_fence_malloc, .step = put_fence, .finish = free_window},
    {"put_flush", prepare_passive, .step = put_flush, .finish = finish_put},
    {"get_flush", prepare_passive, .step = get_flush, .finish = finish_passive},
    {"accumulate_flush", prepare_counters, .step = accumulate_flush, .finish = finish_accumulate},
    {"fetch_add", prepare_counters, .step = fetch_add, .finish = finish_passive},
    {0},
};
