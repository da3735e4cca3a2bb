/* One-sided workloads. Except in `tiles`, every rank works on the window of its right neighbour,
 * which holds two messages. They are used in turn, so that one can be checked while the next
 * arrives. */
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

static MPI_Group origin_group, target_group;

static int prepare_pscw(void)
{
    MPI_Group world;
    allocate_window();
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &left, &origin_group);
    MPI_Group_incl(world, 1, &right, &target_group);
    MPI_Group_free(&world);
    return 1;
}

static void put_pscw(long round)
{
    MPI_Win_post(origin_group, 0, window);
    write_message(out, round, rank);
    MPI_Win_start(target_group, 0, window);
    MPI_Put(out, bytes, MPI_BYTE, right, offset_of(round), bytes, MPI_BYTE, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    check_message(exposed + offset_of(round), round, left);
}

static void finish_pscw(void)
{
    MPI_Group_free(&origin_group);
    MPI_Group_free(&target_group);
    free_window();
}

/* Work on a distributed matrix, as in quantum chemistry. A counter at rank 0 hands out tickets, and
 * each names a rank. That rank's window has two square tiles side by side, and then the counter.
 * The ticket's holder gets the left tile, and adds it to the right one. */
static MPI_Datatype tile;
static int edge;

static MPI_Aint word_offset(int row, int column)
{
    return ((MPI_Aint)row * 2 * edge + column) * (MPI_Aint)sizeof(uint64_t);
}

static int prepare_tiles(void)
{
    edge = square_edge();
    MPI_Aint length = word_offset(edge, 1);
    make_buffers(1);
    MPI_Type_vector(edge, edge, 2 * edge, MPI_UINT64_T, &tile);
    MPI_Type_commit(&tile);
    MPI_Win_allocate(length, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    MPI_Win_lock_all(0, window);
    memset(exposed, 0, length);
    for (int row = 0; row < edge; row++)
        data_write(exposed + word_offset(row, 0), word_offset(0, edge),
                   stamp_of(0, rank) + (uint64_t)row * edge);
    settle();
    return 1;
}

static void tiles(long round)
{
    uint64_t one = 1, ticket;
    MPI_Fetch_and_op(&one, &ticket, MPI_UINT64_T, 0, word_offset(edge, 0), MPI_SUM, window);
    MPI_Win_flush(0, window);
    int owner = (int)(ticket % ranks), words = edge * edge;
    MPI_Get(in, words, MPI_UINT64_T, owner, 0, 1, tile, window);
    MPI_Win_flush(owner, window);
    require(data_is(in, words * sizeof(uint64_t), stamp_of(0, owner)), "a wrong tile arrived");
    MPI_Accumulate(in, words, MPI_UINT64_T, owner, word_offset(0, edge), 1, tile, MPI_SUM, window);
    MPI_Win_flush(owner, window);
    rounds_seen = round + 1;
}

/* Every rank has been named once for each round. */
static void finish_tiles(void)
{
    settle();
    for (int row = 0; row < edge; row++) {
        const uint64_t *words = (uint64_t *)(exposed + word_offset(row, 0));
        for (int column = 0; column < edge; column++)
            require(words[edge + column] == words[column] * rounds_seen, "an accumulate was lost");
    }
    MPI_Type_free(&tile);
    finish_passive();
}

const struct workload window_workloads[] = {
    {"put_fence", prepare_fence, .step = put_fence, .finish = free_window},
    {"put_fence_malloc", prepare_fence_malloc, .step = put_fence, .finish = free_window},
    {"put_flush", prepare_passive, .step = put_flush, .finish = finish_put},
    {"get_flush", prepare_passive, .step = get_flush, .finish = finish_passive},
    {"accumulate_flush", prepare_counters, .step = accumulate_flush, .finish = finish_accumulate},
    {"fetch_add", prepare_counters, .step = fetch_add, .finish = finish_passive},
    {"put_pscw", prepare_pscw, .step = put_pscw, .finish = finish_pscw},
    {"tiles", prepare_tiles, .step = tiles, .finish = finish_tiles},
    {0},
};
