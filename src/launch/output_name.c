#include "launch/output_name.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum output_format output_format_of(const char *path)
{
    static const char *const endings[] = {[OUTPUT_JSON] = ".json",
                                          [OUTPUT_HTML] = ".html|.htm",
                                          [OUTPUT_CSV] = ".csv",
                                          [OUTPUT_TEXT] = ".txt"};
    if (output_is_stdout(path))
        return OUTPUT_TEXT;
    const char *ending = strrchr(path, '.');
    enum output_format format = OUTPUT_JSON;
    while (format < OUTPUT_UNKNOWN && !(ending && text_is_one_of(ending, endings[format])))
        format++;
    return format;
}

/* An errno, or 0. */
static int obstacle_to_writing(const char *path)
{
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        return EISDIR;
    if (access(path, W_OK) == 0)
        return 0;
    if (errno != ENOENT)
        return errno;
    char *copy = memory_copy_string(path);
    int obstacle = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return obstacle;
}

int output_name_check(const char *path, enum output_format other)
{
    enum output_format format = output_format_of(path);
    if (format != OUTPUT_JSON && format != OUTPUT_HTML && format != other)
        return fail(MPI_ERR_ARG, "'%.200s' names no format; end it in %s, .json or .html%s", path,
                    other == OUTPUT_CSV ? ".csv" : ".txt",
                    other == OUTPUT_TEXT ? ", or give - for stdout" : "");
    return output_is_stdout(path) ? MPI_SUCCESS : output_check_writable(path);
}

int output_check_writable(const char *path)
{
    int obstacle = obstacle_to_writing(path);
    if (obstacle)
        return fail(MPI_ERR_ARG, "cannot write %.200s: %s; choose another name", path,
                    strerror(obstacle));
    return MPI_SUCCESS;
}
