/* A failed MPI_File_open reaches MPI_FILE_NULL's handler while another thread keeps replacing it.
 */
/* ranks: 1 */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

enum { OPENS = 20000 };

static atomic_bool is_done;
static int errors_handled;

static void count_error(MPI_File *file, int *code, ...) // NOLINT(readability-non-const-parameter)
{
    CHECK(*file == MPI_FILE_NULL);
    CHECK_ERROR(*code, MPI_ERR_NO_SUCH_FILE);
    errors_handled++;
}

static void replace_handler(void)
{
    MPI_Errhandler handler;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
}

static void *keep_replacing(void *unused)
{
    while (!atomic_load(&is_done))
        replace_handler();
    return unused;
}

int main(void)
{
    pthread_t thread;
    MPI_File file;
    test_start_threads(MPI_THREAD_MULTIPLE);
    replace_handler();
    CHECK(pthread_create(&thread, NULL, keep_replacing, NULL) == 0);
    for (int i = 0; i < OPENS; i++)
        MPI_File_open(MPI_COMM_SELF, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    atomic_store(&is_done, true);
    pthread_join(thread, NULL);
    CHECK_EQUAL(errors_handled, OPENS);
    return test_finish();
}
