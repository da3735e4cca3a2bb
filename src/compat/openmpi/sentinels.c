#include "compat/openmpi/sentinels.h"

#include "compat/foreign.h"

int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
int mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];
char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

FOREIGN_VARIABLE(int *, MPI_F_STATUS_IGNORE) = mpi_fortran_status_ignore_;
FOREIGN_VARIABLE(int *, MPI_F_STATUSES_IGNORE) = mpi_fortran_statuses_ignore_;
FOREIGN_VARIABLE(int *, MPI_F08_STATUS_IGNORE) = mpi_fortran_status_ignore_;
FOREIGN_VARIABLE(int *, MPI_F08_STATUSES_IGNORE) = mpi_fortran_statuses_ignore_;
