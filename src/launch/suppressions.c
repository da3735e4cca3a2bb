#include "launch/suppressions.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "launch/text_file.h"

#include <string.h>

#define SPACES " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define FORM "write RULE, RULE library NAME or RULE function NAME"

/* Text that is copied from a web page has no-break spaces. */
static void tidy_line(char *line)
{
    for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    /* A C++ lambda has a # in its name. */
    char *end = line;
    for (char *at = line; *at && !(*at == '#' && (at == line || strchr(SPACES, at[-1]))); at++)
        if (!strchr(SPACES, *at))
            end = at + 1;
    *end = '\0';
}

static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, SPACES), *end = word + strcspn(word, SPACES);
    *rest = end + strspn(end, SPACES);
    *end = '\0';
    return word;
}

static int parse_rule(const char *word, int *rule)
{
    struct suggestion suggestion = {.typed = word};
    *rule = EVERY_RULE;
    if (strcmp(word, "*") == 0)
        return MPI_SUCCESS;
    for (*rule = 0; *rule < RULE_COUNT && strcasecmp(word, rule_table[*rule].name) != 0; ++*rule)
        suggestion_offer(&suggestion, rule_table[*rule].name);
    if (text_is_one_of(word, "library|function"))
        return fail(MPI_ERR_ARG, "the rule is missing; start the line with its name, or * for all");
    if (*rule == RULE_COUNT)
        return fail(MPI_ERR_ARG, "there is no rule '%.60s'; did you mean %s? " FORM, word,
                    suggestion.nearest);
    if (rule_table[*rule].sequel == SEQUEL_ENDS)
        return fail(
            MPI_ERR_ARG,
            "%s cannot be suppressed, since checking cannot go on after it; remove the line",
            rule_table[*rule].name);
    return MPI_SUCCESS;
}

/* A pattern that could never match would leave the user wondering. */
static int parse_pattern(char *text, struct suppression *suppression)
{
    size_t length = strlen(text);
    bool is_quoted = length >= 2 && strchr("\"'", *text) && text[length - 1] == *text;
    if (is_quoted)
        text++ [length - 1] = '\0';
    suppression->pattern = text;
    if (!*text)
        return fail(MPI_ERR_ARG, "the name is missing; " FORM);
    if (strpbrk(text, "\"'`") || strstr(text, "\xe2\x80"))
        return fail(MPI_ERR_ARG, "'%.80s' has a stray quote or a typographic mark; retype it",
                    text);
    bool has_signature = suppression->scope == SUPPRESS_IN_FUNCTION &&
                         (strpbrk(text, "(<") || strstr(text, "operator "));
    if (!is_quoted && !has_signature && strpbrk(text, SPACES ",;"))
        return fail(MPI_ERR_ARG, "'%.80s' is not one name; give each a line, or put it in quotes",
                    text);
    return MPI_SUCCESS;
}

int suppression_parse(char *line, struct suppression *suppression)
{
    tidy_line(line);
    *suppression = (struct suppression){.scope = SUPPRESS_ANYWHERE};
    TRY(parse_rule(take_word(&line), &suppression->rule));
    const char *scope = take_word(&line);
    if (!*scope)
        return MPI_SUCCESS;
    if (!text_is_one_of(scope, "library|function"))
        return fail(MPI_ERR_ARG, "'%.60s' is neither library nor function; " FORM, scope);
    suppression->scope =
        text_is_one_of(scope, "library") ? SUPPRESS_IN_LIBRARY : SUPPRESS_IN_FUNCTION;
    return parse_pattern(line, suppression);
}

static int add_line(void *context, char *line)
{
    struct strings *lines = context;
    tidy_line(line);
    if (!*line)
        return MPI_SUCCESS;
    if (strlen(line) > LONGEST_SUPPRESSION)
        return fail(MPI_ERR_ARG, "it is over the limit of %d bytes; shorten the name with a *",
                    LONGEST_SUPPRESSION);
    if (lines->count == MOST_SUPPRESSIONS)
        return fail(MPI_ERR_ARG, "the limit is %d suppressions; join some with a *",
                    MOST_SUPPRESSIONS);
    strings_append(lines, memory_copy_string(line));
    return suppression_parse(line, &(struct suppression){0});
}

int suppressions_read(const char *path, struct strings *lines)
{
    return text_file_read("suppression file", path, add_line, lines);
}
