/* The variables whose addresses are Open MPI's Fortran constants MPI_IN_PLACE, MPI_BOTTOM and so
 * on. A program that includes mpif.h has its own copy of each, and that one then counts. */
#ifndef HEARTH_COMPAT_OPENMPI_SENTINELS_H
#define HEARTH_COMPAT_OPENMPI_SENTINELS_H

#pragma GCC visibility push(default)

extern int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
extern int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern int mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

#pragma GCC visibility pop

#endif
