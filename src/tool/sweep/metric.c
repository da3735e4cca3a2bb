#include "tool/sweep/metric.h"

#include "base/error.h"
#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* POSIX would take \d for the letter. */
static char *with_digit_classes(const char *pattern)
{
    char *text = memory_zeroed(strlen(pattern) + 1, sizeof "[0-9]"), *end = text;
    bool is_in_brackets = false;
    for (; *pattern; pattern++) {
        if (pattern[0] == '\\' && pattern[1] == 'd') {
            end = stpcpy(end, is_in_brackets ? "0-9" : "[0-9]");
            pattern++;
            continue;
        }
        if (*pattern == '\\' && pattern[1] && !is_in_brackets)
            *end++ = *pattern++;
        else if (*pattern == '[' || *pattern == ']')
            is_in_brackets = *pattern == '[';
        *end++ = *pattern;
    }
    return text;
}

int metric_compile(struct metric *metric, const char *pattern)
{
    metric_free(metric);
    char *text = with_digit_classes(pattern), reason[100];
    int fault = regcomp(&metric->compiled, text, REG_EXTENDED | REG_NEWLINE);
    free(text);
    if (!fault) {
        metric->pattern = pattern;
        return MPI_SUCCESS;
    }
    regerror(fault, &metric->compiled, reason, sizeof reason);
    return fail(MPI_ERR_ARG, "--metric '%.80s': %s; write it like 'FOM *= *([0-9.]+)'", pattern,
                reason);
}

void metric_free(struct metric *metric)
{
    if (metric->pattern)
        regfree(&metric->compiled);
    metric->pattern = NULL;
}

/* Fortran writes 1.5D+03. Returns the end of the number, or NULL if the text has none. */
static char *read_number(char *text, double *figure)
{
    char *start = text + strcspn(text, "0123456789");
    if (!*start)
        return NULL;
    char *exponent = start + strspn(start, "0123456789.");
    if (toupper((unsigned char)*exponent) == 'D' && exponent[1] && strchr("+-", exponent[1]))
        *exponent = 'e';
    start -= start > text && start[-1] == '.';
    start -= start > text && start[-1] == '-';
    double number = strtod(start, &start);
    if (!isfinite(number))
        return NULL;
    *figure = number;
    return start;
}

static bool read_line(const struct metric *metric, char *line, double *figure)
{
    regmatch_t matches[2];
    if (regexec(&metric->compiled, line, LENGTH_OF(matches), matches, 0) != 0)
        return false;
    bool has_group = matches[1].rm_so >= 0, found = false;
    regmatch_t match = matches[has_group];
    char *text = memory_copy_string(line + match.rm_so);
    text[match.rm_eo - match.rm_so] = '\0';
    for (char *rest = text; !(found && has_group) && (rest = read_number(rest, figure));)
        found = true;
    free(text);
    return found || (!has_group && read_number(line + match.rm_eo, figure));
}

bool metric_find(const struct metric *metric, int fd, double *figure)
{
    FILE *in = fdopen(dup(fd), "r");
    if (!in)
        return false;
    rewind(in);
    char *line = NULL;
    bool found = false;
    for (size_t room = 0; getline(&line, &room, in) > 0;) {
        for (char *rest = line; rest;) /* a progress bar rewrites its line */
            found |= read_line(metric, strsep(&rest, "\r\n"), figure);
    }
    free(line);
    fclose(in);
    return found;
}
