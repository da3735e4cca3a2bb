/* In a configuration file each line is a section of the command line. Quotes keep spaces in a word,
 * and a word that starts with # starts a comment. */
#include "launch/options/table.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text_file.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t"

/* Cuts the first word from `rest`, in place. Gives NULL if a quote is left open. */
static char *take_word(char **rest)
{
    char *word = *rest, *from = word, *to = word, quote = '\0';
    for (; *from && (quote || !strchr(SPACES, *from)); from++) {
        if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else if (*from == '\\' && quote != '\'' && from[1] && strchr("\"' \\#", from[1]))
            *to++ = *++from;
        else
            *to++ = *from;
    }
    *rest = from + strspn(from, SPACES);
    *to = '\0';
    return quote ? NULL : word;
}

static int split_words(char *rest, struct strings *words)
{
    for (rest += strspn(rest, SPACES); *rest && *rest != '#';) {
        char *word = take_word(&rest);
        if (!word)
            return fail(MPI_ERR_ARG, "a quote is not closed");
        strings_append(words, word);
    }
    return MPI_SUCCESS;
}

static int read_section(void *context, char *line)
{
    struct options *options = context;
    struct strings words = {0};
    int count_before = options_program(options)->count;
    int error = split_words(options_own(options, memory_copy_string(line)), &words);
    if (!error && words.count)
        error = options_read_words(options, words.items);
    free(words.items);
    const struct program *program = options_program(options);
    if (!error && !program->arguments.count && program->count && program->count != count_before)
        error = fail(MPI_ERR_ARG, "there is no program; write each line like '-n 2 ./program'");
    options_next_program(options);
    return error;
}

int options_read_config_file(struct options *options, const char *path)
{
    if (options->is_in_config_file)
        return fail(MPI_ERR_ARG, "one configuration file cannot name another");
    options->is_in_config_file = true;
    int error = text_file_read("configuration file", path, read_section, options);
    options->is_in_config_file = false;
    return error;
}

static void close_up_equals_signs(char *line)
{
    for (char *sign = line; (sign = strchr(sign, '=')); sign++) {
        char *after = sign + 1 + strspn(sign + 1, SPACES);
        while (sign > line && strchr(SPACES, sign[-1]))
            *--sign = '=';
        memmove(sign + 1, after, strlen(after) + 1);
    }
}

/* Either KEY = VALUE, or options such as -x and --mca. */
static int read_tune_line(void *context, char *line)
{
    struct options *options = context;
    close_up_equals_signs(line);
    if (*line != '-' && strchr(line, '=')) {
        line = options_own(options, memory_copy_string(line));
        char *key = strsep(&line, "=");
        return options_read_words(options, (char *[]){"--mca", key, line, NULL});
    }
    struct strings words = {0};
    int programs = options->program_count;
    int error = split_words(options_own(options, memory_copy_string(line)), &words);
    if (!error && words.count)
        error = options_read_words(options, words.items);
    free(words.items);
    if (!error && (options->program_count > programs || options_program(options)->arguments.count))
        error = fail(MPI_ERR_ARG, "write each line like '-x NAME=VALUE' or 'KEY = VALUE'");
    return error;
}

int options_read_tune_files(struct options *options, const char *paths)
{
    if (options->is_in_tune_file)
        return fail(MPI_ERR_ARG, "one tune file cannot name another");
    options->is_in_tune_file = true;
    int error = MPI_SUCCESS;
    for (char *rest = options_own(options, memory_copy_string(paths)); rest && !error;)
        error = text_file_read("tune file", strsep(&rest, ","), read_tune_line, options);
    options->is_in_tune_file = false;
    return error;
}
