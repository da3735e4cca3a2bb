/* Procedures that have no C form in the standard ABI. */
#include "fortran/binding.h"

#include <string.h>

/* Its whole effect is that the caller's compiler cannot see into it. */
static void f_sync_reg(void *buffer)
{
    (void)buffer;
}
MPIF_NAMES(f_sync_reg, f_sync_reg, F_SYNC_REG);
F08_ADDRESS_NAMES(f_sync_reg, f_sync_reg);
F08_SECTION_NAMES(f_sync_reg, f_sync_reg);

static void copy_fortran_status(const void *from, void *to, MPI_Fint *ierror)
{
    if (status_f2c(from) == MPI_STATUS_IGNORE || status_f2c(to) == MPI_STATUS_IGNORE) {
        set_ierror(ierror, raise_error(NULL, MPI_ERR_ARG,
                                       "MPI_STATUS_IGNORE cannot be converted; pass a status"));
        return;
    }
    memcpy(to, from, sizeof(MPI_Status));
    set_ierror(ierror, MPI_SUCCESS);
}
ALL_NAMES(copy_fortran_status, status_f2f08, STATUS_F2F08);
ALL_NAMES(copy_fortran_status, status_f082f, STATUS_F082F);
