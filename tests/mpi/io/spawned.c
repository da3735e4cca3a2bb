/* Ranks of two jobs share a file's pointer, lock and merging buffers. */
/* ranks: 1 */
#include "files.h"

enum { CHILDREN = 2, COUNT = 100000 };

int main(int argc, char **argv)
{
    (void)argc;
    test_start();
    MPI_Comm other_job, all;
    MPI_Comm_get_parent(&other_job);
    bool is_child = other_job != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &other_job, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(other_job, is_child, &all);
    MPI_Comm_rank(all, &world_rank);
    MPI_Comm_size(all, &world_size);

    MPI_File file = open_on(all, "spawned", MPI_MODE_CREATE | MPI_MODE_RDWR);
    int *data = test_allocate(COUNT * sizeof(int));
    for (int i = 0; i < COUNT; i++)
        data[i] = i * world_size + world_rank;
    deal_ints(file, 1);
    OK(MPI_File_write_all(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    OK(MPI_File_set_atomicity(file, true));
    OK(MPI_File_read_ordered(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(data[i], world_rank * COUNT + i);
    CHECK_EQUAL(shared_position_of(file), world_size * COUNT);
    OK(MPI_File_close(&file));
    free(data);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other_job);
    return test_finish();
}
