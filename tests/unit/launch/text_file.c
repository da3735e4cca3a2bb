#include "launch/text_file.h"
#include "base/error.h"

#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT = 8 * MIB };

static int copy_line(void *out, char *line)
{
    fprintf(out, "%s|", line);
    return MPI_SUCCESS;
}

/* The lines of a file with this text, each followed by '|'; NULL if it is refused. */
static char *lines_of(const char *text)
{
    char *lines;
    size_t bytes;
    FILE *file = fopen("input", "we"), *out = open_memstream(&lines, &bytes);
    fputs(text, file);
    fclose(file);
    int error = text_file_read("test file", "input", copy_line, out);
    fclose(out);
    if (!error)
        return lines;
    free(lines);
    return NULL;
}

static void expect_lines(const char *text, const char *wanted)
{
    char *lines = lines_of(text);
    assert_non_null(lines);
    assert_string_equal(lines, wanted);
    free(lines);
}

UNIT_TEST(a_backslash_joins_one_line)
{
    expect_lines("", "");
    expect_lines(" a\\\nb \r\n \n# c \\\nd", "a  b|d|");
    expect_lines("a \\\n\nb\n", "a|b|");
    expect_lines("a\\\\\n\nb\n", "a\\|b|");
    expect_lines("a\\\\", "a\\|");
}

/* Backslashes, so that going back over the line for each of them would take hours. */
UNIT_TEST(reads_any_size_up_to_the_limit)
{
    char *text = malloc(LIMIT + 2);
    for (size_t power = 2 * KIB; power <= LIMIT; power *= 2)
        for (size_t size = power - 1; size <= power + 1; size++) {
            memset(text, '\\', size);
            text[size] = '\0';
            char *lines = lines_of(text);
            if (size > LIMIT)
                assert_true(!lines && strstr(error_detail(MPI_ERR_ARG), "limit of 8 MiB"));
            else
                assert_true(lines && strspn(lines, "\\") == size - 1 &&
                            strcmp(lines + size - 1, "|") == 0);
            free(lines);
        }
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_backslash_joins_one_line),
                                       cmocka_unit_test(reads_any_size_up_to_the_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
