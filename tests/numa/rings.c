/* Prints the nodes of the shared memory that each rank's data passed through on its way to the next
 * rank. It knows no layout: the data is a mark, which it looks for afterwards. */
#include "nodes.h"

enum { MARK_WORDS = 2, MOST_WORDS = 8 * KIB, SMALL_MESSAGES = 256, COMMUNICATORS = 12 };
enum { SLOTS_AFTER = 8 }; /* the default of HEARTH_COLL_SLOTS_AFTER */
enum { PAIR_WORDS = 2 };  /* up to here two ranks share one line, which has only one node */

static uint64_t data[MOST_WORDS], received[2 * MOST_WORDS];

static void fill_with_new_mark(void)
{
    static uint64_t round;
    uint64_t seed = ++round * 1000 + world_rank, mark = test_random(&seed);
    for (int i = 0; i < MOST_WORDS; i++)
        data[i] = mark;
}

static uint64_t nodes_with_mark_in(char *start, const char *end)
{
    size_t pages = (end - start) / PAGE;
    unsigned char *is_present = test_allocate(pages);
    uint64_t nodes = 0;
    CHECK(mincore(start, end - start, is_present) == 0);
    for (size_t i = 0; i < pages; i++)
        if (is_present[i] & 1 && memmem(start + i * PAGE, PAGE, data, MARK_WORDS * sizeof *data))
            nodes |= node_bit_of(start + i * PAGE);
    free(is_present);
    return nodes;
}

static uint64_t nodes_with_mark(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    uint64_t nodes = 0;
    for (char line[512], *dash; fgets(line, sizeof line, maps);)
        if (strstr(line, "/memfd:")) {
            char *start = (char *)strtoul(line, &dash, 16);
            nodes |= nodes_with_mark_in(start, (char *)strtoul(dash + 1, NULL, 16));
        }
    fclose(maps);
    return nodes;
}

/* Many are sent before any is received, so that they cover several pages. */
static uint64_t nodes_of_messages(int count, int words)
{
    fill_with_new_mark();
    for (int i = 0; i < count; i++)
        MPI_Send(data, words, MPI_UINT64_T, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD);
    uint64_t nodes = nodes_with_mark();
    for (int i = 0; i < count; i++)
        MPI_Recv(received, words, MPI_UINT64_T, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return nodes;
}

/* A communicator's first collectives may go by messages, so those carry no mark. */
static uint64_t nodes_of_slots(int count, int words)
{
    MPI_Comm comms[COMMUNICATORS];
    fill_with_new_mark();
    for (int i = 0; i < count; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        for (int j = 0; j < SLOTS_AFTER; j++)
            MPI_Barrier(comms[i]);
        MPI_Allreduce(data, received, words, MPI_UINT64_T, MPI_BXOR, comms[i]);
    }
    uint64_t nodes = nodes_with_mark();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
    return nodes;
}

/* A rank that is not bound tells its node in MPI_Init. A barrier would make the rings too early. */
static void meet_outside_mpi(void)
{
    static const char *const files[] = {"started.0", "started.1"};
    fclose(fopen(files[world_rank], "w"));
    while (unlink(files[!world_rank]) != 0)
        usleep(10000);
}

int main(void)
{
    test_start();
    meet_outside_mpi();
    report("small messages", nodes_of_messages(SMALL_MESSAGES, MARK_WORDS));
    report("medium messages", nodes_of_messages(8, 512));
    report("small collectives", nodes_of_slots(COMMUNICATORS, PAIR_WORDS + 1));
    report("large collectives", nodes_of_slots(1, MOST_WORDS));
    return test_finish();
}
