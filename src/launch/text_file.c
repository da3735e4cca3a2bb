#include "launch/text_file.h"

#include "base/error.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LARGEST_FILE = 8 * MIB };

static int load(const char *kind, const char *path, char *text)
{
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return fail(MPI_ERR_ARG, "cannot read the %s %s: %s", kind, path, strerror(failure));
    if (memchr(text, '\0', length))
        return fail(MPI_ERR_ARG, "the %s %s is binary or UTF-16; save it as UTF-8", kind, path);
    if (length > LARGEST_FILE)
        return fail(MPI_ERR_ARG, "the %s %s is over the limit of %d MiB", kind, path,
                    LARGEST_FILE / MIB);
    text[length] = '\0';
    return MPI_SUCCESS;
}

/* Cuts the next line from `rest`, and adds to `lines` how many it took. */
static char *take_line(char **rest, int *lines)
{
    char *start = *rest + strspn(*rest, " \t"), *end;
    for (;;) {
        end = *rest + strcspn(*rest, "\r\n");
        *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        ++*lines;
        while (end > start && isspace((unsigned char)end[-1]))
            end--;
        if (end == start || end[-1] != '\\' || *start == '#')
            break;
        memset(end - 1, ' ', *rest - (end - 1));
    }
    *end = '\0';
    return start;
}

int text_file_read(const char *kind, const char *path, line_reader *read_line, void *context)
{
    char *text = memory_new(LARGEST_FILE + 1), *rest = text;
    int error = load(kind, path, text);
    if (!error && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);
    for (int lines = 0; !error && *rest;) {
        int number = lines + 1;
        char *line = take_line(&rest, &lines);
        if (*line && *line != '#' && (error = read_line(context, line)))
            error_describe(error, "%.120s, line %d: %s", path, number, error_detail(error));
    }
    free(text);
    return error;
}
