/* Heat flowing out of a square plate, solved on a 2-D grid of ranks with halo exchange.
 *
 * usage: mpiexec -n RANKS heat [POINTS_PER_SIDE [STEPS]]
 *
 * The plate starts as a product of sines and its edge is held at zero. Each explicit step then
 * scales the whole plate by a known factor, so the result can be checked exactly. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846
#define DIFFUSION 0.2 /* per step; the scheme is stable up to 0.25 */
#define TOLERANCE 1e-10

enum { ROWS, COLUMNS };

/* One rank's part of the plate, with a halo of one point all round. */
struct tile {
    MPI_Comm grid;
    MPI_Datatype column;
    int side, first[2], count[2], before[2], after[2];
    double *now, *next;
};

static double *at(const struct tile *tile, double *field, int row, int column)
{
    return field + (size_t)row * (tile->count[COLUMNS] + 2) + column;
}

static double initial(const struct tile *tile, int row, int column)
{
    double angle = PI / (tile->side + 1);
    return sin(angle * (tile->first[ROWS] + row)) * sin(angle * (tile->first[COLUMNS] + column));
}

static void divide_plate(struct tile *tile, int ranks)
{
    int shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &tile->grid);
    MPI_Cart_get(tile->grid, 2, shape, periodic, place);
    for (int d = ROWS; d <= COLUMNS; d++) {
        tile->first[d] = (int)((long)tile->side * place[d] / shape[d]);
        tile->count[d] = (int)((long)tile->side * (place[d] + 1) / shape[d]) - tile->first[d];
        MPI_Cart_shift(tile->grid, d, 1, &tile->before[d], &tile->after[d]);
    }
    MPI_Type_vector(tile->count[ROWS], 1, tile->count[COLUMNS] + 2, MPI_DOUBLE, &tile->column);
    MPI_Type_commit(&tile->column);
}

static void heat_plate(struct tile *tile)
{
    size_t points = (size_t)(tile->count[ROWS] + 2) * (tile->count[COLUMNS] + 2);
    tile->now = calloc(points, sizeof(double));
    tile->next = calloc(points, sizeof(double));
    if (!tile->now || !tile->next) {
        fprintf(stderr, "heat: out of memory; use fewer points\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int row = 1; row <= tile->count[ROWS]; row++)
        for (int column = 1; column <= tile->count[COLUMNS]; column++)
            *at(tile, tile->now, row, column) = initial(tile, row, column);
}

static void exchange_halos(const struct tile *tile)
{
    int rows = tile->count[ROWS], columns = tile->count[COLUMNS];
    const int *before = tile->before, *after = tile->after;
    double *u = tile->now;
    MPI_Comm grid = tile->grid;
    MPI_Request r[8];
    MPI_Irecv(at(tile, u, 0, 1), columns, MPI_DOUBLE, before[ROWS], 0, grid, &r[0]);
    MPI_Irecv(at(tile, u, rows + 1, 1), columns, MPI_DOUBLE, after[ROWS], 0, grid, &r[1]);
    MPI_Irecv(at(tile, u, 1, 0), 1, tile->column, before[COLUMNS], 0, grid, &r[2]);
    MPI_Irecv(at(tile, u, 1, columns + 1), 1, tile->column, after[COLUMNS], 0, grid, &r[3]);
    MPI_Isend(at(tile, u, 1, 1), columns, MPI_DOUBLE, before[ROWS], 0, grid, &r[4]);
    MPI_Isend(at(tile, u, rows, 1), columns, MPI_DOUBLE, after[ROWS], 0, grid, &r[5]);
    MPI_Isend(at(tile, u, 1, 1), 1, tile->column, before[COLUMNS], 0, grid, &r[6]);
    MPI_Isend(at(tile, u, 1, columns), 1, tile->column, after[COLUMNS], 0, grid, &r[7]);
    MPI_Waitall(8, r, MPI_STATUSES_IGNORE);
}

static void step(struct tile *tile)
{
    exchange_halos(tile);
    for (int row = 1; row <= tile->count[ROWS]; row++) {
        const double *u = at(tile, tile->now, row, 0);
        const double *above = at(tile, tile->now, row - 1, 0),
                     *below = at(tile, tile->now, row + 1, 0);
        double *out = at(tile, tile->next, row, 0);
        for (int c = 1; c <= tile->count[COLUMNS]; c++)
            out[c] = u[c] + DIFFUSION * (above[c] + below[c] + u[c - 1] + u[c + 1] - 4 * u[c]);
    }
    double *old = tile->now;
    tile->now = tile->next;
    tile->next = old;
}

static double largest_error(const struct tile *tile, double decay)
{
    double largest = 0;
    for (int row = 1; row <= tile->count[ROWS]; row++)
        for (int column = 1; column <= tile->count[COLUMNS]; column++) {
            double error =
                fabs(*at(tile, tile->now, row, column) - decay * initial(tile, row, column));
            largest = isnan(error) ? INFINITY : fmax(largest, error);
        }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, tile->grid);
    return largest;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long side = argc > 1 ? strtol(argv[1], NULL, 10) : 512,
         steps = argc > 2 ? strtol(argv[2], NULL, 10) : 2000;
    if (side < ranks || side > 100000 || steps < 1) {
        if (rank == 0)
            fprintf(stderr, "usage: heat [POINTS_PER_SIDE [STEPS]], with %d to 100000 points\n",
                    ranks);
        MPI_Finalize();
        return 2;
    }

    struct tile tile = {.side = (int)side};
    divide_plate(&tile, ranks);
    heat_plate(&tile);
    double began = MPI_Wtime();
    for (long i = 0; i < steps; i++)
        step(&tile);
    double seconds = MPI_Wtime() - began;
    double decay = pow(1 - 4 * DIFFUSION * (1 - cos(PI / (tile.side + 1))), (double)steps);
    double error = largest_error(&tile, decay);
    if (rank == 0)
        printf("heat: %ld x %ld points, %ld steps on %d ranks in %.3f s\n"
               "the plate has cooled to %.6f of its start; largest error %.1e: %s\n",
               side, side, steps, ranks, seconds, decay, error,
               error < TOLERANCE ? "correct" : "WRONG");

    free(tile.now);
    free(tile.next);
    MPI_Type_free(&tile.column);
    MPI_Comm_free(&tile.grid);
    MPI_Finalize();
    return error < TOLERANCE ? 0 : 1;
}
