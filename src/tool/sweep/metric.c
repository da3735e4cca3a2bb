#include "tool/sweep/metric.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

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

/* A part of a line. */
struct span {
    const char *start, *end;
};

static bool holds(struct span span, const char *place)
{
    return span.start <= place && place < span.end;
}

/* Fortran writes 1.5D+03. */
static size_t exponent_length(const char *text)
{
    int letter = toupper((unsigned char)*text);
    if (letter != 'E' && letter != 'D')
        return 0;
    bool has_sign = text[1] == '+' || text[1] == '-';
    size_t digits = strspn(text + 1 + has_sign, DIGITS);
    return digits && (has_sign || letter == 'E') ? 1 + has_sign + digits : 0;
}

/* The first in the text, or an empty span. An exponent belongs to it even beyond the text. */
static struct span find_number(struct span text)
{
    const char *start = text.start + strcspn(text.start, DIGITS);
    if (start >= text.end)
        return (struct span){text.end, text.end};
    start -= start > text.start && start[-1] == '.';
    const char *end = start + strspn(start, DIGITS);
    end += *end == '.' ? 1 + strspn(end + 1, DIGITS) : 0;
    end = end < text.end ? end : text.end;
    start -= start > text.start && start[-1] == '-';
    return (struct span){start, end + exponent_length(end)};
}

static double value_of(struct span number)
{
    char *copy = text_format("%.*s", (int)(number.end - number.start), number.start);
    char *letter = strpbrk(copy, "dD");
    if (letter)
        *letter = 'e';
    double value = strtod(copy, NULL);
    free(copy);
    return value;
}

/* Words that `label` has too, as in "inf norm", do not count. */
static bool has_nan_or_infinity(struct span text, const char *label)
{
    for (const char *next = text.start; next < text.end; next++) {
        char word[sizeof "infinity?"];
        int length = 0;
        while (next + length < text.end && isalpha((unsigned char)next[length]))
            length++;
        snprintf(word, sizeof word, "%.*s", length, next);
        if (text_is_one_of(word, "nan|nanq|nans|inf|infinity") && !strcasestr(label, word))
            return true;
        next += length;
    }
    return false;
}

struct finding {
    const char *line;
    struct span match, searched, number;
};

/* 12,345 may be either of two numbers, or a list. A comma that the expression spells out is a
 * list's. */
static bool is_unclear_comma(const struct finding *finding, const char *place)
{
    return place > finding->line && *place == ',' && isdigit((unsigned char)place[-1]) &&
           isdigit((unsigned char)place[1]) &&
           (holds(finding->searched, place) || !holds(finding->match, place));
}

static enum reading judge(const struct finding *finding, double *figure)
{
    struct span number = finding->number;
    if (number.start == number.end)
        return READ_NOTHING;
    if (is_unclear_comma(finding, number.end) ||
        (number.start > finding->line && is_unclear_comma(finding, number.start - 1)))
        return READ_COMMA;
    *figure = value_of(number);
    return isfinite(*figure) ? READ_FIGURE : READ_NOT_FINITE;
}

static struct span find_last_number(struct span text)
{
    struct span last = find_number(text);
    for (struct span next = last; next.start < next.end;
         next = find_number((struct span){next.end, text.end}))
        last = next;
    return last;
}

static enum reading read_line(const struct metric *metric, const char *line, double *figure)
{
    regmatch_t matches[2];
    if (regexec(&metric->compiled, line, LENGTH_OF(matches), matches, 0) != 0)
        return READ_NOTHING;
    struct span match = {line + matches[0].rm_so, line + matches[0].rm_eo};
    struct finding finding = {line, match, match, find_last_number(match)};
    bool has_group = matches[1].rm_so >= 0;
    if (!has_group && has_nan_or_infinity(match, metric->pattern))
        return READ_NOT_FINITE;
    if (!has_group && finding.number.start < finding.number.end)
        return judge(&finding, figure);
    finding.searched = has_group ? (struct span){line + matches[1].rm_so, line + matches[1].rm_eo}
                                 : (struct span){match.end, line + strlen(line)};
    finding.number = find_number(finding.searched);
    if (has_nan_or_infinity((struct span){finding.searched.start, finding.number.start}, ""))
        return READ_NOT_FINITE;
    return judge(&finding, figure);
}

enum reading metric_find(const struct metric *metric, int fd, double *figure)
{
    FILE *in = fdopen(dup(fd), "r");
    if (!in)
        return READ_NOTHING;
    rewind(in);
    char *line = NULL;
    enum reading last = READ_NOTHING;
    for (size_t room = 0; getline(&line, &room, in) > 0;) {
        for (char *rest = line; rest;) { /* a progress bar rewrites its line */
            enum reading reading = read_line(metric, strsep(&rest, "\r\n"), figure);
            last = reading == READ_NOTHING ? last : reading;
        }
    }
    free(line);
    fclose(in);
    return last;
}

const char *metric_fault(enum reading reading)
{
    if (reading == READ_COMMA)
        return "its figure has a comma between digits; print it without, or if that separates "
               "fields, match the comma outside the group of --metric";
    return reading == READ_NOT_FINITE ? "its figure is NaN or infinite"
                                      : "no number in its output that --metric matches";
}
