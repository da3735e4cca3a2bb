#include "io/fault.h"

#include "base/thread.h"
#include "coll/coll.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    int error_number, error_class;
    const char *remedy;
} causes[] = {
    {ENOENT, MPI_ERR_NO_SUCH_FILE, "check the path, and pass MPI_MODE_CREATE for a new file"},
    {EEXIST, MPI_ERR_FILE_EXISTS, "delete it first, or leave out MPI_MODE_EXCL"},
    {EACCES, MPI_ERR_ACCESS, "check the permissions of the file and its folders"},
    {EPERM, MPI_ERR_ACCESS, "check the file's owner and attributes"},
    {EROFS, MPI_ERR_READ_ONLY, "choose a file system that can be written"},
    {ENOSPC, MPI_ERR_NO_SPACE, "free some space, or choose another file system"},
    {EDQUOT, MPI_ERR_QUOTA, "delete some files, or ask for a larger quota"},
    {EFBIG, MPI_ERR_IO, "raise `ulimit -f`, or choose a file system that allows the size"},
    {EISDIR, MPI_ERR_BAD_FILE, "name a file"},
    {ENOTDIR, MPI_ERR_BAD_FILE, "check the path"},
    {ELOOP, MPI_ERR_BAD_FILE, "check the links in the path"},
    {ENAMETOOLONG, MPI_ERR_BAD_FILE, "choose a shorter name"},
    {ESPIPE, MPI_ERR_BAD_FILE, "name a file, not a pipe or a terminal"},
    {ENXIO, MPI_ERR_BAD_FILE, "name a file, not a pipe or a socket"},
    {EBUSY, MPI_ERR_FILE_IN_USE, "wait until it is no longer in use"},
    {ETXTBSY, MPI_ERR_FILE_IN_USE, "wait until the program in it has ended"},
    {EMFILE, MPI_ERR_IO, "close some files, or raise `ulimit -n`"},
    {EFAULT, MPI_ERR_BUFFER, "check the buffer's address, the count and the datatype"},
    {ENOMEM, MPI_ERR_NO_MEM, "free some memory"},
};

int fault_of_system(int error_number, const char *verb, const char *name)
{
    int error_class = MPI_ERR_IO;
    const char *remedy = "check the file and its file system";
    for (size_t i = 0; i < LENGTH_OF(causes); i++)
        if (causes[i].error_number == error_number) {
            error_class = causes[i].error_class;
            remedy = causes[i].remedy;
        }
    char text[80];
    return fail(error_class, "cannot %s '%.200s': %s; %s", verb, name,
                strerror_r(error_number, text, sizeof text), remedy);
}

static int spread_error(struct comm *comm, int culprit, int own_error)
{
    struct {
        int error_class;
        char detail[ERROR_DETAIL_BYTES];
    } news = {.error_class = own_error};
    snprintf(news.detail, sizeof news.detail, "%s", error_detail(own_error));
    TRY(coll_bcast(comm, &news, sizeof news, culprit));
    if (news.error_class == own_error)
        return own_error;
    return fail(news.error_class, "on rank %d of the file's group, %s", culprit, news.detail);
}

int fault_agree_on(struct comm *comm, int error, int64_t value, const char *what)
{
    /* The least complement is that of the greatest value. */
    int64_t least[] = {error ? comm->rank : comm->size, value, ~value};
    TRY(coll_allreduce(comm, MPI_IN_PLACE, least, LENGTH_OF(least), MPI_INT64_T, MPI_MIN));
    if (least[0] < comm->size)
        return spread_error(comm, (int)least[0], error);
    if (least[1] != ~least[2])
        return fail(MPI_ERR_NOT_SAME, "%s differs between ranks; pass the same on all", what);
    return MPI_SUCCESS;
}

int fault_agree(struct comm *comm, int error)
{
    return fault_agree_on(comm, error, 0, "");
}
