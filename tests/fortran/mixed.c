/* The C half of use_mpi.f90. Each function returns whether what it saw was right. */
#include <mpi.h>

int c_reads_attribute(MPI_Fint comm, int keyval, MPI_Aint expected);
MPI_Aint c_sets_attribute(MPI_Fint comm, int keyval);
int c_still_has_its_pointer(MPI_Fint comm, int keyval);
MPI_Fint c_starts_receive(MPI_Fint comm, int *buffer);
int c_reads_status(const MPI_Fint *status, int tag, int count);
int c_knows_status_ignore(const MPI_Fint *status);

static int target;

int c_reads_attribute(MPI_Fint comm, int keyval, MPI_Aint expected)
{
    MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(comm), keyval, &value, &found);
    return found && *value == expected;
}

MPI_Aint c_sets_attribute(MPI_Fint comm, int keyval)
{
    MPI_Comm_set_attr(MPI_Comm_f2c(comm), keyval, &target);
    return (MPI_Aint)&target;
}

int c_still_has_its_pointer(MPI_Fint comm, int keyval)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_Comm_f2c(comm), keyval, &value, &found);
    return found && value == &target;
}

MPI_Fint c_starts_receive(MPI_Fint comm, int *buffer)
{
    MPI_Request request;
    MPI_Irecv(buffer, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_Comm_f2c(comm), &request);
    return MPI_Request_c2f(request);
}

int c_reads_status(const MPI_Fint *status, int tag, int count)
{
    MPI_Status c_status;
    int received = -1;
    if (MPI_Status_f2c(status, &c_status) == MPI_SUCCESS)
        MPI_Get_count(&c_status, MPI_INT, &received);
    return received == count && c_status.MPI_TAG == tag && status[MPI_F_TAG] == tag;
}

int c_knows_status_ignore(const MPI_Fint *status)
{
    return status == MPI_F_STATUS_IGNORE && status != MPI_F_STATUSES_IGNORE;
}
