/* The C half of completed_by_c.f90. */
#include <mpi.h>

void c_complete(MPI_Fint *handle, int way);
void c_start(MPI_Fint handle);
void c_free(MPI_Fint *handle);
void c_ready(MPI_Fint handle, int partition);
void c_await_partition(MPI_Fint handle, int partition);
void c_synchronize(MPI_Fint handle, int way, int target);
void c_end_read(MPI_Fint handle);

/* From way 8 on, the request stays. */
static int try_to_complete(MPI_Request requests[2], int way)
{
    int done = 1, index, indices[2];
    MPI_Status statuses[2];
    if (way == 0)
        MPI_Wait(&requests[1], statuses);
    else if (way == 1)
        PMPI_Test(&requests[1], &done, statuses);
    else if (way == 2)
        MPI_Waitall(2, requests, statuses);
    else if (way == 3)
        MPI_Testall(2, requests, &done, statuses);
    else if (way == 4)
        MPI_Waitany(2, requests, &index, statuses);
    else if (way == 5)
        MPI_Testany(2, requests, &index, &done, statuses);
    else if (way == 6)
        MPI_Waitsome(2, requests, &done, indices, statuses);
    else if (way == 7)
        MPI_Testsome(2, requests, &done, indices, statuses);
    else
        MPI_Request_get_status(requests[1], &done, statuses);
    return done;
}

void c_complete(MPI_Fint *handle, int way)
{
    MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_Request_f2c(*handle)};
    while (!try_to_complete(requests, way))
        continue;
    *handle = MPI_Request_c2f(requests[1]);
}

void c_start(MPI_Fint handle)
{
    MPI_Request request = MPI_Request_f2c(handle);
    MPI_Start(&request);
}

void c_free(MPI_Fint *handle)
{
    MPI_Request request = MPI_Request_f2c(*handle);
    MPI_Request_free(&request);
    *handle = MPI_Request_c2f(request);
}

void c_ready(MPI_Fint handle, int partition)
{
    MPI_Pready(partition, MPI_Request_f2c(handle));
}

void c_await_partition(MPI_Fint handle, int partition)
{
    for (int arrived = 0; !arrived;)
        MPI_Parrived(MPI_Request_f2c(handle), partition, &arrived);
}

void c_synchronize(MPI_Fint handle, int way, int target)
{
    MPI_Win win = MPI_Win_f2c(handle);
    if (way == 0)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    else if (way == 1)
        MPI_Win_complete(win);
    else if (way == 2)
        MPI_Win_unlock(target, win);
    else if (way == 3)
        MPI_Win_unlock_all(win);
    else if (way == 4)
        MPI_Win_flush(target, win);
    else if (way == 5)
        MPI_Win_flush_all(win);
    else if (way == 6)
        MPI_Win_flush_local(target, win);
    else
        MPI_Win_flush_local_all(win);
}

void c_end_read(MPI_Fint handle)
{
    int unused;
    MPI_File_read_at_all_end(MPI_File_f2c(handle), &unused, MPI_STATUS_IGNORE);
}
