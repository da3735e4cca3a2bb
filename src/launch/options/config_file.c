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
