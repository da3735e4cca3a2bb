/* The variables whose addresses are MPICH's Fortran constants MPI_IN_PLACE, MPI_BOTTOM and so on.
 * A program that includes mpif.h has its own copy of each common block, and that one then counts.
 */
#ifndef HEARTH_COMPAT_MPICH_SENTINELS_H
#define HEARTH_COMPAT_MPICH_SENTINELS_H

#pragma GCC visibility push(default)

extern struct mpipriv1 {
    int bottom, in_place, status_ignore[5];
} mpipriv1_;
extern struct mpipriv2 {
    int statuses_ignore[5], errcodes_ignore;
} mpipriv2_;
extern struct mpiprivc {
    char argvs_null, argv_null;
} mpiprivc_;
extern int mpifcmb5_; /* MPI_UNWEIGHTED */
extern int mpifcmb9_; /* MPI_WEIGHTS_EMPTY */
extern int mpifcmba_; /* MPI_BUFFER_AUTOMATIC */

/* Those of mpi_f08 */
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern int MPIR_F08_MPI_STATUS_IGNORE_OBJ[5], MPIR_F08_MPI_STATUSES_IGNORE_OBJ[5];

#pragma GCC visibility pop

#endif
