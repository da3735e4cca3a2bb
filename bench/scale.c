/* A job in the manner of a 3-D solver, for bench/scale.py and bench/sharing.py.
 *
 * usage: scale ROUNDS [memory | count]
 *
 * Each round swaps three sizes of message with six neighbours and runs the common collectives.
 * Afterwards `memory` prints the KiB per rank, and `count` makes calls for callgrind to count. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIMENSIONS = 3, NEIGHBOURS = 2 * DIMENSIONS, MOST_WORDS = 1024, COUNTED_CALLS = 4096 };
enum { SILENT_TAG = NEIGHBOURS, COUNTED_TAG };

static MPI_Comm grid;
static int rank, ranks, neighbours[NEIGHBOURS];
static long out[MOST_WORDS], in[NEIGHBOURS][MOST_WORDS];

static void require(int holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "scale: rank %d: %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void make_grid(void)
{
    int sides[DIMENSIONS] = {0}, periodic[DIMENSIONS] = {1, 1, 1};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, DIMENSIONS, sides);
    MPI_Cart_create(MPI_COMM_WORLD, DIMENSIONS, sides, periodic, 0, &grid);
    MPI_Comm_rank(grid, &rank);
    for (int n = 0; n < NEIGHBOURS; n += 2)
        MPI_Cart_shift(grid, n / 2, 1, &neighbours[n], &neighbours[n + 1]);
}

static void fill(int words, long value)
{
    for (int i = 0; i < words; i++)
        out[i] = value;
}

static void swap_faces(int words, long round)
{
    MPI_Request requests[2 * NEIGHBOURS];
    fill(words, round + rank);
    for (int n = 0; n < NEIGHBOURS; n++) {
        MPI_Irecv(in[n], words, MPI_LONG, neighbours[n], n, grid, &requests[n]);
        MPI_Isend(out, words, MPI_LONG, neighbours[n], n ^ 1, grid, &requests[NEIGHBOURS + n]);
    }
    MPI_Waitall(2 * NEIGHBOURS, requests, MPI_STATUSES_IGNORE);
    for (int n = 0; n < NEIGHBOURS; n++)
        require(in[n][words - 1] == round + neighbours[n], "wrong face");
}

static void run_collectives(int words, long round)
{
    int root = (int)(round % ranks);
    fill(words, round);
    MPI_Allreduce(out, in[0], words, MPI_LONG, MPI_SUM, grid);
    require(in[0][words - 1] == round * ranks, "wrong sum");
    MPI_Reduce(out, in[1], words, MPI_LONG, MPI_MAX, root, grid);
    MPI_Bcast(in[1], words, MPI_LONG, root, grid);
    require(in[1][words - 1] == round, "wrong maximum");
    MPI_Barrier(grid);
}

static double kibibytes_in(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    double found = -1;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            found = atof(line + strlen(label));
    require(file && fclose(file) == 0 && found >= 0, "/proc/self lacks Pss or VmPTE");
    return found;
}

/* The whole rank: its share of each page that it maps, and its page tables. */
static void report_memory(void)
{
    double used = kibibytes_in("/proc/self/smaps_rollup", "Pss:") +
                  kibibytes_in("/proc/self/status", "VmPTE:");
    MPI_Allreduce(MPI_IN_PLACE, &used, 1, MPI_DOUBLE, MPI_SUM, grid);
    if (rank == 0)
        printf("memory %.0f\n", used / ranks);
}

/* Callgrind finds these two by name. */
__attribute__((noinline)) static void counted_polls(MPI_Request *request)
{
    for (int i = 0, done = 0; i < COUNTED_CALLS; i++)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void counted_sends(int calls)
{
    for (int i = 0; i < calls; i++)
        MPI_Send(out, 1, MPI_LONG, 1, COUNTED_TAG, grid);
}

/* Rank 1 keeps polling, so that the sends do not include waking it. */
static void make_counted_calls(void)
{
    enum { BURST = 16 };
    MPI_Request request;
    if (rank == 0) {
        MPI_Irecv(in[0], 1, MPI_LONG, MPI_ANY_SOURCE, SILENT_TAG, grid, &request);
        counted_polls(&request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        printf("calls %d\n", COUNTED_CALLS);
    }
    for (int i = 0; rank == 0 && i < COUNTED_CALLS; i += BURST) {
        MPI_Recv(NULL, 0, MPI_LONG, 1, COUNTED_TAG, grid, MPI_STATUS_IGNORE);
        counted_sends(BURST);
    }
    for (int i = 0; rank == 1 && i < COUNTED_CALLS; i++) {
        if (i % BURST == 0)
            MPI_Send(NULL, 0, MPI_LONG, 0, COUNTED_TAG, grid);
        MPI_Irecv(in[0], 1, MPI_LONG, 0, COUNTED_TAG, grid, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(grid);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long rounds = argc > 1 ? atol(argv[1]) : 0;
    const char *afterwards = argc > 2 ? argv[2] : "";
    make_grid();
    for (long round = 0; round < rounds; round++)
        for (int words = 1; words <= MOST_WORDS; words *= 32) {
            swap_faces(words, round);
            run_collectives(words, round);
        }
    if (strcmp(afterwards, "memory") == 0)
        report_memory();
    if (strcmp(afterwards, "count") == 0)
        make_counted_calls();
    MPI_Comm_free(&grid);
    return MPI_Finalize();
}
