#include "compat/mpich/sentinels.h"

#include "compat/foreign.h"

struct mpipriv1 mpipriv1_;
struct mpipriv2 mpipriv2_;
struct mpiprivc mpiprivc_;
int mpifcmb5_, mpifcmb9_, mpifcmba_;

int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
int MPIR_F08_MPI_STATUS_IGNORE_OBJ[5], MPIR_F08_MPI_STATUSES_IGNORE_OBJ[5];

FOREIGN_VARIABLE(int *, MPI_F_STATUS_IGNORE) = mpipriv1_.status_ignore;
FOREIGN_VARIABLE(int *, MPI_F_STATUSES_IGNORE) = mpipriv2_.statuses_ignore;
FOREIGN_VARIABLE(int *, MPI_F08_STATUS_IGNORE) = MPIR_F08_MPI_STATUS_IGNORE_OBJ;
FOREIGN_VARIABLE(int *, MPI_F08_STATUSES_IGNORE) = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
