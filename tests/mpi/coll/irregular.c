/* The v forms on slots: blocks of very different sizes in one call, mostly empty ones, ranks that
 * run ahead, and counts that do not match. */
/* ranks: 2 5 17 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
#include "forms.h"
#include "observe.h"

#define WORLD MPI_COMM_WORLD

/* In ints. Blocks up to SHORT never go by message, and those of LONG always do. */
enum { SHORT = 128, MEDIUM = 2000, LONG = 40000, MANY_CALLS = 60 };

/* The count from one rank to another. */
typedef int pattern(int from, int to, int number);

static int all_short(int from, int to, int number)
{
    return (from + to + number) % 2 ? SHORT : 2;
}

/* At 17 ranks this is more than a step holds. Two swap it. */
static int all_medium(int from, int to, int number)
{
    return MEDIUM + (from + to + number) % 48;
}

static int mixed(int from, int to, int number)
{
    static const int counts[] = {0, 1, 2, 3, 17, SHORT, SHORT + 1, MEDIUM, LONG};
    return counts[(from * to + from + to + number) % LENGTH_OF(counts)];
}

/* Rank 0 takes no part at all. */
static int mostly_empty(int from, int to, int number)
{
    return from && to && abs(from - to) == 1 ? 1 + number % 3 * 60 : 0;
}

/* Each fills some lines of a pair buffer. */
static int all_dense(int from, int to, int number)
{
    return 20 + (from + to + number) % 11 * 4;
}

/* Ranks 0 and 1 have blocks for each other that fit in an entry. */
static int dense_with_tiny(int from, int to, int number)
{
    return from + to == 1 ? 1 + number % 2 : 2 * all_dense(from, to, number);
}

/* Two ranks send each other messages, and the rest use their pair buffers. */
static int dense_with_long(int from, int to, int number)
{
    return from + to == 1 ? LONG : all_dense(from, to, number);
}

/* Only some ranks can use their pair buffers. */
static int partly_dense(int from, int to, int number)
{
    return from % 4 == 1 || to % 4 == 1 ? mostly_empty(from, to, number)
                                        : all_dense(from, to, number);
}

static int seed(int from, int to, int number)
{
    return 100003 * from + 1009 * to + number;
}

static struct layout side(pattern *count, int number, bool sends, int spacing)
{
    int counts[MOST_RANKS];
    for (int i = 0; i < world_size; i++)
        counts[i] = sends ? count(world_rank, i, number) : count(i, world_rank, number);
    return layout_create(world_size, counts, spacing, true);
}

#define ARGUMENTS(w)                                                                               \
    from, out.w.counts, out.w.starts, out.type, in.memory, in.w.counts, in.w.starts, in.type, WORLD

/* Every pattern is symmetric, as MPI_IN_PLACE needs. */
static void exchange(pattern *count, int number, bool in_place)
{
    int spacing = 1 + (number + world_rank) % 3 / 2;
    struct layout out = side(count, number, true, 1), in = side(count, number, false, spacing),
                  wanted = side(count, number, false, spacing);
    for (int i = 0; i < world_size; i++) {
        layout_fill(in_place ? &in : &out, i, seed(world_rank, i, number));
        layout_fill(&wanted, i, seed(i, world_rank, number));
    }
    const void *from = in_place ? MPI_IN_PLACE : out.memory;
    CALL_LISTED(MPI_Alltoallv, MPI_Ialltoallv, ARGUMENTS);
    CHECK(layouts_equal(&in, &wanted));
    layout_destroy(&out);
    layout_destroy(&in);
    layout_destroy(&wanted);
}

static int64_t message_bytes(void)
{
    return counter("eager_bytes") + counter("pipeline_bytes") + counter("syscall_bytes");
}

static void test_patterns(void)
{
    for (int number = 0; number < 12; number++) {
        form = number % 2 ? BLOCKING : NONBLOCKING;
        exchange(all_short, number, false);
        exchange(mixed, number, number % 3 == 0);
        exchange(all_medium, number, number % 3 == 1);
    }
    form = BLOCKING;
    int64_t before = message_bytes();
    for (int number = 0; number < MANY_CALLS; number++)
        exchange(number < MANY_CALLS / 2 ? mostly_empty : all_short, number, false);
    for (int number = 0; world_size != 5 && number < 3; number++)
        exchange(all_medium, number, false);
    CHECK_EQUAL(message_bytes(), before);
}

static void exchange_regular(int number)
{
    enum { COUNT = 50 };
    int out[MOST_RANKS][COUNT], in[MOST_RANKS][COUNT];
    for (int i = 0; i < world_size * COUNT; i++)
        out[i / COUNT][i % COUNT] = seed(world_rank, i / COUNT, number + i % COUNT);
    MPI_Alltoall(out, COUNT, MPI_INT, in, COUNT, MPI_INT, WORLD);
    for (int i = 0; i < world_size * COUNT; i++)
        CHECK_EQUAL(in[i / COUNT][i % COUNT], seed(i / COUNT, world_rank, number + i % COUNT));
}

/* A rank with few sources runs ahead, and must not write a pair buffer that is still being read. */
static void test_swaps_of_all_kinds_in_turn(void)
{
    pattern *patterns[] = {all_dense,       mostly_empty,    partly_dense, NULL,
                           dense_with_tiny, dense_with_long, all_dense};
    form = BLOCKING;
    for (int number = 0; number < 2 * MANY_CALLS; number++) {
        pattern *count = patterns[(number % 2 ? number / 2 : number / 8) % LENGTH_OF(patterns)];
        if (number % 5 == 0 && world_rank == number / 5 % world_size)
            usleep(500);
        if (count)
            exchange(count, number, number % 7 == 0);
        else
            exchange_regular(number);
    }
}

/* The plan is made once, but the data is new at each start. */
static void test_persistent(pattern *count)
{
    struct layout out = side(count, 8, true, 1), in = side(count, 8, false, 1),
                  wanted = side(count, 8, false, 1);
    MPI_Alltoallv_init(out.memory, out.small.counts, out.small.starts, MPI_INT, in.memory,
                       in.small.counts, in.small.starts, MPI_INT, WORLD, MPI_INFO_NULL, &request);
    for (int number = 0; number < 12; number++) {
        for (int i = 0; i < world_size; i++) {
            layout_fill(&out, i, seed(world_rank, i, number));
            layout_fill(&wanted, i, seed(i, world_rank, number));
        }
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(layouts_equal(&in, &wanted));
    }
    MPI_Request_free(&request);
    layout_destroy(&out);
    layout_destroy(&in);
    layout_destroy(&wanted);
}

/* Sources reuse their room as soon as the root has read it, and no sooner. */
static void test_late_root(void)
{
    static int block[MEDIUM], all[MOST_RANKS * MEDIUM];
    int counts[MOST_RANKS], starts[MOST_RANKS];
    for (int i = 0; i < world_size; i++) {
        counts[i] = i % 3 == 2 ? 0 : MEDIUM;
        starts[i] = i * MEDIUM;
    }
    for (int number = 0; number < MANY_CALLS; number++) {
        int root = number / 25 % world_size;
        if (world_rank == root && number % 25 == 0)
            usleep(10000);
        block[0] = block[MEDIUM - 1] = seed(world_rank, root, number);
        MPI_Gatherv(block, counts[world_rank], MPI_INT, all, counts, starts, MPI_INT, root, WORLD);
        for (int i = 0; world_rank == root && i < world_size; i++)
            CHECK(!counts[i] || (all[starts[i]] == seed(i, root, number) &&
                                 all[starts[i] + MEDIUM - 1] == all[starts[i]]));
    }
}

static bool root_is_busy(void)
{
    return world_size > 8 && setting_is("HEARTH_CROWDED", "no") && !getenv("HEARTH_CROSS_COPY") &&
           kernel_allows_cma();
}

/* Many ranks write the root's buffer by CMA. Without that, those in several domains, as under
 * placed_moves.sh, keep even long blocks on slots. */
static void test_long_gathers(void)
{
    enum { GATHERED = 70000 };
    static int block[GATHERED], all[MOST_RANKS * GATHERED];
    int counts[MOST_RANKS], starts[MOST_RANKS];
    for (int number = 0; number < 4; number++) {
        int root = 5 * number % world_size,
            count = number < 3 ? 5 * MEDIUM * (number + 1) : GATHERED;
        for (int i = 0; i < world_size; i++) {
            counts[i] = count;
            starts[i] = i * count;
        }
        for (int k = 0; k < count; k++)
            block[k] = seed(world_rank, root, k);
        int64_t before = message_bytes(), piped = counter("pipeline_bytes");
        if (count == GATHERED)
            MPI_Gather(block, count, MPI_INT, all, count, MPI_INT, root, WORLD);
        else
            MPI_Gatherv(block, count, MPI_INT, all, counts, starts, MPI_INT, root, WORLD);
        int64_t by_message = message_bytes() - before;
        piped = counter("pipeline_bytes") - piped;
        MPI_Allreduce(MPI_IN_PLACE, &by_message, 1, MPI_INT64_T, MPI_SUM, WORLD);
        if (root_is_busy())
            CHECK(piped == 0 && by_message == (world_size - 1) * (int64_t)sizeof(int) * count);
        else if (number == 0 && getenv("HWLOC_SYNTHETIC"))
            CHECK_EQUAL(by_message, 0);
        for (int k = 0; world_rank == root && k < world_size * count; k++)
            CHECK_EQUAL(all[k], seed(k / count, root, k % count));
    }
}

/* Many ranks read the root's buffer by CMA, even below the eager limit, unless theirs has gaps. */
static void test_long_scatters(void)
{
    static int block[2 * MEDIUM], all[MOST_RANKS * MEDIUM];
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    for (int step = 1; step <= 2; step++) {
        int root = step % world_size;
        for (int k = 0; k < world_size * MEDIUM; k++)
            all[k] = seed(root, k / MEDIUM, k % MEDIUM);
        int64_t by_cma = counter("syscall_bytes");
        MPI_Scatter(all, MEDIUM, MPI_INT, block, MEDIUM, step == 1 ? MPI_INT : spaced, root, WORLD);
        by_cma = counter("syscall_bytes") - by_cma;
        /* The root takes over from a rank that is not running. */
        MPI_Allreduce(MPI_IN_PLACE, &by_cma, 1, MPI_INT64_T, MPI_SUM, WORLD);
        if (root_is_busy())
            CHECK_EQUAL(by_cma, step == 1 ? sizeof(int) * MEDIUM * (world_size - 1) : 0);
        for (int k = 0; k < MEDIUM; k++)
            CHECK_EQUAL(block[step * k], seed(root, world_rank, k));
    }
    MPI_Type_free(&spaced);
}

/* Every rank has two edges to the next, two to itself and, if `edges` is 5, one to the rank before.
 * Every receive has room for a long block, and now and then a rank is late. */
static void test_neighbours_with_spare_room(int edges)
{
    enum { EDGES = 5 };
    static int out[EDGES][LONG], in[EDGES][LONG];
    int next = (world_rank + 1) % world_size, before = (world_rank + world_size - 1) % world_size;
    int destinations[] = {next, world_rank, next, world_rank, before};
    int sources[] = {before, world_rank, before, world_rank, next};
    int counts[EDGES], rooms[EDGES], starts[EDGES], weights[EDGES] = {0};
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, edges, sources, weights, edges, destinations, weights,
                                   MPI_INFO_NULL, 0, &graph);
    for (int number = 0; number < MANY_CALLS; number++) {
        for (int i = 0; i < edges; i++) {
            counts[i] = mixed(world_rank, i, number);
            rooms[i] = LONG;
            starts[i] = i * LONG;
            out[i][0] = out[i][counts[i] ? counts[i] - 1 : 0] = seed(world_rank, i, number);
            in[i][0] = UNTOUCHED;
        }
        if (number % 7 == 0 && world_rank == number % world_size)
            usleep(2000);
        MPI_Neighbor_alltoallv(out, counts, starts, MPI_INT, in, rooms, starts, MPI_INT, graph);
        for (int i = 0; i < edges; i++) {
            int count = mixed(sources[i], i, number);
            CHECK_EQUAL(in[i][0], count ? seed(sources[i], i, number) : UNTOUCHED);
            CHECK(!count || in[i][count - 1] == in[i][0]);
        }
    }
    MPI_Comm_free(&graph);
}

static void scatter_unmatched(int sent, int room)
{
    static int out[LONG], in[LONG + 1];
    int counts[MOST_RANKS] = {0, sent}, starts[MOST_RANKS] = {0},
        arrived = sent < room ? sent : room;
    for (int i = 0; i < LONG; i++) {
        out[i] = i;
        in[i] = UNTOUCHED;
    }
    in[LONG] = UNTOUCHED;
    CHECK_ERROR(MPI_Scatterv(out, counts, starts, MPI_INT, in, world_rank == 1 ? room : 0, MPI_INT,
                             0, WORLD),
                world_rank == 1 && sent > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK(world_rank != 1 ||
          (in[arrived] == UNTOUCHED && (!arrived || in[arrived - 1] == arrived - 1)));
}

/* In a dense alltoallv, rank 1 has room for `ROOM` from each, and `sender` sends it `sent`. */
static void exchange_unmatched(int sender, int sent)
{
    enum { ROOM = 40, STRIDE = ROOM + 2 };
    int out[MOST_RANKS][STRIDE], in[MOST_RANKS][STRIDE];
    int counts[MOST_RANKS], rooms[MOST_RANKS], starts[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = world_rank == sender && rank == 1 ? sent : ROOM;
        rooms[rank] = ROOM;
        starts[rank] = rank * STRIDE;
        for (int k = 0; k < STRIDE; k++) {
            out[rank][k] = seed(world_rank, rank, sent + k);
            in[rank][k] = UNTOUCHED;
        }
    }
    CHECK_ERROR(MPI_Alltoallv(out, counts, starts, MPI_INT, in, rooms, starts, MPI_INT, WORLD),
                world_rank == 1 && sent > ROOM ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (int rank = 0; rank < world_size; rank++) {
        int arrived = world_rank == 1 && rank == sender && sent < ROOM ? sent : ROOM;
        for (int k = 0; k < STRIDE; k++)
            CHECK_EQUAL(in[rank][k], k < arrived ? seed(rank, world_rank, sent + k) : UNTOUCHED);
    }
}

static void test_unmatched_counts(void)
{
    const int counts[] = {0, 1, 2, MEDIUM, LONG};
    test_return_errors();
    for (int sent = 0; sent < LENGTH_OF(counts); sent++)
        for (int room = 1; room < LENGTH_OF(counts); room++)
            scatter_unmatched(counts[sent], counts[room]);
    for (int sent = 1; sent <= 42; sent++) {
        exchange_unmatched(0, sent);
        exchange_unmatched(1, sent);
    }
}

int main(void)
{
    test_start();
    test_patterns();
    test_swaps_of_all_kinds_in_turn();
    test_persistent(mixed);
    test_persistent(all_dense);
    test_persistent(dense_with_long);
    test_late_root();
    test_long_gathers();
    test_long_scatters();
    test_neighbours_with_spare_room(4);
    test_neighbours_with_spare_room(5);
    test_unmatched_counts();
    return test_finish();
}
