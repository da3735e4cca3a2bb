#include "launch/text_file.h"

#include "base/error.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { TEXT_FILE_FIRST_ROOM = 4 * KIB, LARGEST_TEXT_FILE = 8 * MIB };

/* Stops one byte past the limit. Within it, `*text` has room for one byte more. */
static size_t read_all(FILE *file, char **text)
{
    size_t length = 0;
    for (size_t room = TEXT_FILE_FIRST_ROOM; length <= LARGEST_TEXT_FILE; room *= 2) {
        *text = memory_resize(*text, room + 1, 1);
        length += fread(*text + length, 1, room + 1 - length, file);
        if (length <= room)
            break;
    }
    return length;
}

static int load(const char *kind, const char *path, char **text)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(MPI_ERR_ARG, "cannot read the %s %s: %s", kind, path, strerror(errno));
    size_t length = read_all(file, text);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return fail(MPI_ERR_ARG, "cannot read the %s %s: %s", kind, path, strerror(failure));
    if (memchr(*text, '\0', length))
        return fail(MPI_ERR_ARG, "the %s %s is binary or UTF-16; save it as UTF-8", kind, path);
    if (length > LARGEST_TEXT_FILE)
        return fail(MPI_ERR_ARG, "the %s %s is over the limit of %d MiB", kind, path,
                    LARGEST_TEXT_FILE / MIB);
    (*text)[length] = '\0';
    return MPI_SUCCESS;
}

static char *without_trailing_spaces(const char *start, char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return end;
}

/* Cuts the next line from `rest`, and adds to `lines` how many it took. */
static char *take_line(char **rest, int *lines)
{
    char *start = *rest + strspn(*rest, " \t"), *end;
    for (char *part = start;; part = *rest) {
        end = part + strcspn(part, "\r\n");
        *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        ++*lines;
        end = without_trailing_spaces(part, end);
        if (end == part || end[-1] != '\\' || *start == '#')
            break;
        memset(end - 1, ' ', *rest - (end - 1));
    }
    *without_trailing_spaces(start, end) = '\0';
    return start;
}

int text_file_read(const char *kind, const char *path, line_reader *read_line, void *context)
{
    char *text = NULL;
    int error = load(kind, path, &text);
    char *rest = text;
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
