#include "harness.h"

#include "base/error.h"
#include "base/memory.h"
#include "mocks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *input;
static size_t input_bytes;
static struct strings lines;

FILE *mock_fopen(const char *path, const char *mode)
{
    assert(*mode == 'r');
    errno = ENOENT;
    return *path ? fmemopen(input, input_bytes, "r") : NULL;
}

int mock_access(const char *path)
{
    errno = ENOENT;
    return strcmp(path, ".") == 0 ? 0 : -1;
}

char **lines_of(char *text)
{
    while (text && *text)
        strings_append(&lines, memory_copy_string(strsep(&text, "\n")));
    strings_append(&lines, NULL);
    return lines.items;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    input = memory_copy(data, bytes);
    input_bytes = bytes;
    char *text = strndup(input, bytes);
    error_describe(MPI_SUCCESS, "forget the last input's message");
    int error = fuzz(text);
    assert(!error || *error_detail(error));
    while (lines.count)
        free(lines.items[--lines.count]);
    free(text);
    free(input);
    return 0;
}
