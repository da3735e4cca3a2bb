/* FFTW: the transform of a plane wave is one peak. */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 12, COLUMNS = 8, ROW_WAVES = 5, COLUMN_WAVES = 3 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    fftw_mpi_init();
    ptrdiff_t rows, first;
    fftw_complex *data =
        fftw_alloc_complex(fftw_mpi_local_size_2d(ROWS, COLUMNS, MPI_COMM_WORLD, &rows, &first));
    fftw_plan plan = fftw_mpi_plan_dft_2d(ROWS, COLUMNS, data, data, MPI_COMM_WORLD, FFTW_FORWARD,
                                          FFTW_ESTIMATE);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            data[i * COLUMNS + j] = cexp(2 * M_PI * I *
                                         ((double)ROW_WAVES * (double)(first + i) / ROWS +
                                          (double)COLUMN_WAVES * j / COLUMNS));
    fftw_execute(plan);
    int right = 0;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++) {
            int wanted = first + i == ROW_WAVES && j == COLUMN_WAVES ? ROWS * COLUMNS : 0;
            right += cabs(data[i * COLUMNS + j] - wanted) < 1e-9;
        }
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (right == ROWS * COLUMNS && rows == ROWS / 3)
        puts("passed");
    return MPI_Finalize();
}
