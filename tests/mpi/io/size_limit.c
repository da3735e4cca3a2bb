/* Every way of growing a file beyond `ulimit -f` gives an error, and none a SIGXFSZ. */
/* ranks: 1 3 */
/* settings: HEARTH_IO_URING=0 */
#include "check.h"

#include <signal.h>
#include <sys/resource.h>

enum { LIMIT = 1 << 24, FRAGMENT = 64, FRAGMENTS = 64, BYTES = FRAGMENT * FRAGMENTS };

static char data[BYTES];

static void write_across_the_limit(MPI_File file)
{
    MPI_Request request;
    CHECK_ERROR(MPI_File_write_at(file, 0, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_ERROR(MPI_File_write_at_all(file, 0, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE),
                MPI_ERR_IO);
    MPI_File_iwrite_at(file, BYTES, data, BYTES, MPI_BYTE, &request);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO);
}

int main(void)
{
    test_start();
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = LIMIT;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    signal(SIGXFSZ, SIG_DFL);

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CHECK_ERROR(MPI_File_set_size(file, LIMIT + 1), MPI_ERR_IO);
    CHECK_ERROR(MPI_File_preallocate(file, LIMIT + 1), MPI_ERR_IO);
    CHECK_ERROR(MPI_File_write_at(file, LIMIT - BYTES, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE),
                MPI_SUCCESS);

    MPI_File_set_view(file, LIMIT - BYTES / 2, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    write_across_the_limit(file);
    MPI_Datatype fragment, turn;
    MPI_Type_contiguous(FRAGMENT, MPI_BYTE, &fragment);
    MPI_Type_create_resized(fragment, 0, (MPI_Aint)FRAGMENT * (world_size + 1), &turn);
    MPI_Type_commit(&turn);
    MPI_File_set_view(file, LIMIT - BYTES / 2 + FRAGMENT * world_rank, MPI_BYTE, turn, "native",
                      MPI_INFO_NULL);
    write_across_the_limit(file);

    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGXFSZ));
    MPI_Type_free(&fragment);
    MPI_Type_free(&turn);
    MPI_File_close(&file);
    return test_finish();
}
