/* Writes and reads a cube of doubles collectively, each rank through the view of its own block.
 *
 * usage: mpiexec -n N io [EDGE [REPEATS [FILE]]]
 *
 * Prints the median microseconds of each case, from opening the file to closing it. The file stays
 * in the page cache, so this times the library and the kernel, not the disk. Every value that is
 * written or read is checked. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIMENSIONS = 3, MOST_REPEATS = 99 };

static int rank, ranks, edge = 192, repeats = 7;
static const char *path = "io-benchmark.tmp";

/* A rank's part of the cube. In memory it has `halo` further layers on each side. */
struct block {
    int start[DIMENSIONS], length[DIMENSIONS], halo;
    size_t count;
    double *values;
    MPI_Datatype in_file, in_memory;
};

static void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "io: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static struct block make_block(const int parts[DIMENSIONS], int halo)
{
    struct block block = {.halo = halo, .count = 1};
    int edges[DIMENSIONS], padded[DIMENSIONS], halos[DIMENSIONS];
    for (int d = DIMENSIONS - 1, rest = rank; d >= 0; rest /= parts[d--]) {
        int place = rest % parts[d];
        block.start[d] = edge * place / parts[d];
        block.length[d] = edge * (place + 1) / parts[d] - block.start[d];
        edges[d] = edge;
        halos[d] = halo;
        padded[d] = block.length[d] + 2 * halo;
        block.count *= padded[d];
    }
    block.values = malloc(block.count * sizeof(double));
    require(block.values, "out of memory; choose a smaller EDGE");
    MPI_Type_create_subarray(DIMENSIONS, edges, block.length, block.start, MPI_ORDER_C, MPI_DOUBLE,
                             &block.in_file);
    MPI_Type_create_subarray(DIMENSIONS, padded, block.length, halos, MPI_ORDER_C, MPI_DOUBLE,
                             &block.in_memory);
    MPI_Type_commit(&block.in_file);
    MPI_Type_commit(&block.in_memory);
    return block;
}

/* A cell's value is its index in the file, plus the round. Sets the values, or checks them. */
static bool visit_cells(struct block *block, int round, bool set)
{
    const int *start = block->start, *length = block->length;
    size_t halo = block->halo, width = length[2] + 2 * halo, height = length[1] + 2 * halo;
    for (int z = 0; z < length[0]; z++)
        for (int y = 0; y < length[1]; y++) {
            double *row = block->values + ((z + halo) * height + y + halo) * width + halo;
            double first = ((double)(start[0] + z) * edge + start[1] + y) * edge + start[2] + round;
            for (int x = 0; x < length[2]; x++)
                if (set)
                    row[x] = first + x;
                else if (row[x] != first + x)
                    return false;
        }
    return true;
}

static void check_file(int round)
{
    FILE *file = fopen(path, "rb");
    require(file, "the file is missing");
    double values[4096], next = round;
    for (size_t got; (got = fread(values, sizeof *values, sizeof values / sizeof *values, file));)
        for (size_t i = 0; i < got; i++)
            require(values[i] == next++, "the file holds a wrong value");
    require(next == (double)edge * edge * edge + round, "the file has a wrong size");
    fclose(file);
}

static double time_access(struct block *block, bool is_write)
{
    MPI_File file;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_File_open(MPI_COMM_WORLD, path,
                  is_write ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, 0, MPI_DOUBLE, block->in_file, "native", MPI_INFO_NULL);
    if (is_write)
        MPI_File_write_all(file, block->values, 1, block->in_memory, MPI_STATUS_IGNORE);
    else
        MPI_File_read_all(file, block->values, 1, block->in_memory, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void print_median(const char *verb, const char *name, double *seconds)
{
    qsort(seconds, repeats, sizeof *seconds, compare);
    if (rank == 0)
        printf("%s_%s %.0f\n", verb, name, seconds[repeats / 2] * 1e6);
}

static void run_case(const char *name, const int parts[DIMENSIONS], int halo)
{
    struct block block = make_block(parts, halo);
    double writes[MOST_REPEATS], reads[MOST_REPEATS];
    for (int round = 0; round < repeats; round++) {
        visit_cells(&block, round, true);
        writes[round] = time_access(&block, true);
        memset(block.values, 0, block.count * sizeof(double));
        reads[round] = time_access(&block, false);
        require(visit_cells(&block, round, false), "a wrong value was read");
        if (rank == 0) {
            check_file(round);
            MPI_File_delete(path, MPI_INFO_NULL);
        }
    }
    print_median("write", name, writes);
    print_median("read", name, reads);
    MPI_Type_free(&block.in_file);
    MPI_Type_free(&block.in_memory);
    free(block.values);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    edge = argc > 1 ? atoi(argv[1]) : edge;
    repeats = argc > 2 ? atoi(argv[2]) : repeats;
    path = argc > 3 ? argv[3] : path;
    require(edge >= ranks && edge <= 8192 && repeats >= 1 && repeats <= MOST_REPEATS,
            "usage: io [EDGE [REPEATS [FILE]]], with EDGE from the number of ranks to 8192 and "
            "REPEATS from 1 to 99");
    require(rank != 0 || !fopen(path, "rb"), "FILE exists; remove it, or name another");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    int even[DIMENSIONS] = {0};
    MPI_Dims_create(ranks, DIMENSIONS, even);
    int blocks[DIMENSIONS] = {even[2], even[1], even[0]}; /* rows are always cut */
    run_case("blocks", blocks, 0);
    run_case("blocks_with_halo", blocks, 1);
    run_case("bars", (int[]){1, ranks, 1}, 0);
    run_case("slabs", (int[]){ranks, 1, 1}, 0);
    MPI_Finalize();
    return 0;
}
