/* Bad arguments and failing system calls give the right class, on every rank of a collective. */
/* ranks: 1 3 */
#include "files.h"

#include <signal.h>
#include <sys/fsuid.h>
#include <sys/resource.h>

enum { COUNT = 30000, NOBODY = 65534 };

static int data[COUNT];
static bool is_last;

static int try_open(const char *name, int mode)
{
    MPI_File file;
    int code = MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    CHECK(file == MPI_FILE_NULL);
    return code;
}

static void opening(void)
{
    int create = MPI_MODE_CREATE | MPI_MODE_RDWR;
    if (world_rank == 0)
        CHECK(mkfifo("pipe", 0600) == 0);
    store("there", "x", 1);
    CHECK_ERROR(try_open("missing", MPI_MODE_RDWR), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR(try_open("there", create | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS);
    CHECK_ERROR(try_open("there/below", create), MPI_ERR_BAD_FILE);
    CHECK_ERROR(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_ERROR(try_open("pipe", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_ERROR(try_open(NULL, create), MPI_ERR_ARG);
    CHECK_ERROR(try_open("new", MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_ERROR(try_open("new", MPI_MODE_CREATE | MPI_MODE_RDONLY), MPI_ERR_AMODE);
    CHECK_ERROR(try_open("new", create | MPI_MODE_SEQUENTIAL), MPI_ERR_AMODE);
    CHECK_ERROR(try_open("new", is_last ? -1 : create), MPI_ERR_AMODE);
    CHECK(access("new", F_OK) != 0);
    CHECK_ERROR(MPI_File_delete("missing", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR(MPI_File_open(MPI_COMM_NULL, "new", create, MPI_INFO_NULL, &(MPI_File){0}),
                MPI_ERR_COMM);
    if (world_size > 1) {
        CHECK_ERROR(try_open(is_last ? "there" : "new", create), MPI_ERR_NOT_SAME);
        CHECK_ERROR(try_open("there", is_last ? create : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);
    }

    CHECK(chmod("there", 0) == 0);
    setfsuid(NOBODY); /* has an effect only on root, whom permissions would not stop */
    int code = try_open("there", MPI_MODE_RDONLY);
    setfsuid(geteuid());
    CHECK_ERROR(code, MPI_ERR_ACCESS);
}

static void wrong_modes(void)
{
    store("modes", "abcd", 4);
    MPI_File file = open_on(MPI_COMM_WORLD, "modes", MPI_MODE_RDONLY);
    CHECK_ERROR(MPI_File_write(file, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_ERROR(MPI_File_set_size(file, 0), MPI_ERR_READ_ONLY);
    CHECK_EQUAL(position_of(file), 0);
    OK(MPI_File_close(&file));

    file = open_on(MPI_COMM_WORLD, "modes", MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
    CHECK_ERROR(MPI_File_read_ordered(file, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    CHECK_ERROR(MPI_File_write_at(file, 0, data, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_ERROR(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_File closed = file;
    OK(MPI_File_close(&file));
    CHECK_ERROR(MPI_File_sync(closed), MPI_ERR_FILE);
    CHECK_ERROR(MPI_File_close(&file), MPI_ERR_FILE);
    CHECK(file_holds("modes", "abcd", 4));
}

/* Only the last rank passes the bad filetype. */
static int try_view(MPI_File file, MPI_Datatype filetype)
{
    return MPI_File_set_view(file, 0, MPI_INT, is_last ? filetype : MPI_INT, "native",
                             MPI_INFO_NULL);
}

static int try_blocks(MPI_File file, int first, int second)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(2, 2, (int[]){first, second}, MPI_INT, &type);
    CHECK_ERROR(try_view(file, type), MPI_ERR_TYPE);
    int code = try_view(file, committed(type));
    MPI_Type_free(&type);
    return code;
}

static void bad_views(MPI_File file)
{
    CHECK_ERROR(try_blocks(file, -2, 2), MPI_ERR_IO);
    CHECK_ERROR(try_blocks(file, 4, 0), MPI_ERR_IO);
    CHECK_ERROR(try_blocks(file, 0, 1), MPI_ERR_IO);
    CHECK_ERROR(try_view(file, MPI_SHORT), MPI_ERR_TYPE);
    CHECK_ERROR(try_view(file, MPI_DATATYPE_NULL), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_File_set_view(file, -5, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
}

static void bad_accesses(MPI_File file)
{
    MPI_Status status;
    MPI_Request request;
    deal_ints(file, 1);
    CHECK_ERROR(MPI_File_write_at(file, -1, data, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write_at(file, INT64_MAX / 3, data, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write(file, data, 3, MPI_CHAR, &status), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_File_iread(file, NULL, 1, MPI_INT, &request), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_seek_shared(file, 0, 99), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_preallocate(file, is_last ? -1 : 1), MPI_ERR_ARG);
    if (world_size > 1)
        CHECK_ERROR(MPI_File_set_size(file, world_rank), MPI_ERR_NOT_SAME);

    int count = is_last ? -1 : COUNT;
    CHECK_ERROR(MPI_File_write_all(file, data, count, MPI_INT, &status), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_File_read_ordered(file, data, count, MPI_INT, &status), MPI_ERR_COUNT);
    int code = MPI_File_iread_all(file, data, count, MPI_INT, &request);
    CHECK_ERROR(is_last ? code : MPI_Wait(&request, &status), MPI_ERR_COUNT);

    CHECK_ERROR(MPI_File_read_all_end(file, data, &status), MPI_ERR_IO);
    OK(MPI_File_write_all_begin(file, data, 1, MPI_INT));
    CHECK_ERROR(MPI_File_write_all_begin(file, data, 1, MPI_INT), MPI_ERR_IO);
    CHECK_ERROR(MPI_File_read_all_end(file, data, &status), MPI_ERR_IO);
    OK(MPI_File_write_all_end(file, data, &status));
}

static void full_disk(void)
{
    MPI_Status status;
    MPI_Request request;
    MPI_File file = open_on(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY);
    CHECK_ERROR(MPI_File_write(file, data, 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_ERROR(MPI_File_write_all(file, data, is_last, MPI_INT, &status), MPI_ERR_NO_SPACE);
    deal_ints(file, 100);
    CHECK_ERROR(MPI_File_write_all(file, data, COUNT, MPI_INT, &status), MPI_ERR_NO_SPACE);
    OK(MPI_File_iwrite(file, data, COUNT, MPI_INT, &request));
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    OK(MPI_File_iwrite_all(file, data, COUNT, MPI_INT, &request));
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    OK(MPI_File_close(&file));
}

/* At a size limit the kernel writes what fits and reports success. Only going on shows the error.
 */
static void short_write(MPI_File file)
{
    enum { LIMIT = 1 << 30 };
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, old.rlim_max}) == 0);
    OK(MPI_File_set_view(file, LIMIT - 40, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    MPI_Status status;
    MPI_Request request;
    CHECK_ERROR(MPI_File_write_at(file, 0, data, COUNT, MPI_INT, &status), MPI_ERR_IO);
    CHECK_EQUAL(count_in(&status, MPI_INT), 10);
    OK(MPI_File_iwrite_at(file, 0, data, COUNT, MPI_INT, &request));
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_IO);
    setrlimit(RLIMIT_FSIZE, &old);
}

static MPI_File blamed;
static int blames;

static void note_blame(MPI_File *file, int *code, ...)
{
    (void)code;
    blamed = *file;
    blames++;
}

static void handlers(void)
{
    MPI_Errhandler handler;
    MPI_File_create_errhandler(note_blame, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    try_open("missing", MPI_MODE_RDONLY);
    CHECK(blames == 1 && blamed == MPI_FILE_NULL);
    MPI_File file = open_scratch("handled");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_seek(file, -1, MPI_SEEK_SET);
    CHECK(blames == 2 && blamed == file);

    /* A folder takes the file's place, so that closing cannot delete it. */
    if (world_rank == 0)
        CHECK(unlink("handled") == 0 && mkdir("handled", 0700) == 0);
    MPI_File_close(&file);
    CHECK(blames == 3 && file == MPI_FILE_NULL);
}

int main(void)
{
    test_start();
    is_last = world_rank == world_size - 1;
    opening();
    wrong_modes();
    MPI_File file = open_scratch("errors");
    bad_views(file);
    bad_accesses(file);
    short_write(file);
    OK(MPI_File_close(&file));
    full_disk();
    handlers();
    return test_finish();
}
