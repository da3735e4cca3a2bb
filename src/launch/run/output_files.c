#include "launch/run/output_files.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name that is too long is cut at a length that the kernel refuses. */
enum { NAME_BYTES = PATH_MAX + 16 };

static void expand(const char *pattern, int rank, char path[NAME_BYTES])
{
    size_t used = 0;
    while (*pattern && used < PATH_MAX) {
        if (pattern[0] == '%' && pattern[1] == 'r') {
            used += snprintf(path + used, NAME_BYTES - used, "%d", rank);
            pattern += 2;
        } else {
            path[used++] = *pattern++;
        }
    }
    path[used] = '\0';
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

static int create_file(const char *pattern, int rank)
{
    char path[NAME_BYTES];
    expand(pattern, rank, path);
    make_folders(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(MPI_ERR_IO, "cannot write the output file '%.200s': %s", path, strerror(errno));
    close(fd);
    return MPI_SUCCESS;
}

int output_files_create(const struct options *options, int size)
{
    for (size_t i = 0; i < LENGTH_OF(options->output_files); i++)
        for (int rank = 0; options->output_files[i] && rank < size; rank++)
            TRY(create_file(options->output_files[i], rank));
    return MPI_SUCCESS;
}

int output_file_open(const char *pattern, int rank)
{
    char path[NAME_BYTES];
    expand(pattern, rank, path);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}
