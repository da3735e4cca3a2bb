#include "launch/options/table.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/suggest.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 2, LONGEST_NAME = 40 };

char *options_own(struct options *options, char *text)
{
    strings_append(&options->owned, text);
    return text;
}

void options_warn(struct options *options, char *text)
{
    for (int i = 0; i < options->warnings.count; i++)
        if (strcmp(options->warnings.items[i], text) == 0) {
            free(text);
            return;
        }
    strings_append(&options->warnings, text);
}

int options_not_followed(struct options *options, char **values)
{
    (void)options, (void)values;
    return MPI_SUCCESS;
}

struct placement_request *options_placement(struct options *options)
{
    struct program *program = options_program(options);
    if (options->program_count == 1)
        return &options->placement;
    if (!program->placement)
        program->placement = memory_zeroed(1, sizeof *program->placement);
    return program->placement;
}

/* Copies the first of `names` and steps over it. False at the end. */
static bool take_name(const char **names, char name[LONGEST_NAME])
{
    size_t length = *names ? strcspn(*names, " ") : 0;
    if (!length)
        return false;
    memcpy(name, *names, length);
    name[length] = '\0';
    *names += length + ((*names)[length] == ' ');
    return true;
}

static const char *without_dashes(const char *word)
{
    return word + min64(2, (int64_t)strspn(word, "-"));
}

static const struct option *find_with(const char *typed, int (*compare)(const char *, const char *))
{
    char name[LONGEST_NAME];
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        for (const char *names = option->names; take_name(&names, name);)
            if (compare(without_dashes(name), without_dashes(typed)) == 0)
                return option;
    return NULL;
}

/* Open MPI 5 takes the start of a long name, if no other option has it. */
static const struct option *find_by_start(const char *typed)
{
    enum { SHORTEST_START = 4 };
    const char *start = without_dashes(typed);
    const struct option *found = NULL;
    char name[LONGEST_NAME];
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        for (const char *names = option->names; take_name(&names, name);)
            if (strncmp(without_dashes(name), start, strlen(start)) == 0) {
                if (found && found != option)
                    return NULL;
                found = option;
            }
    return strlen(start) >= SHORTEST_START ? found : NULL;
}

static int refuse_with(const char *typed, const char *meant)
{
    return fail(MPI_ERR_ARG, "there is no option %s; did you mean %s? --help lists them all", typed,
                meant);
}

/* Suggests a name that starts with what was typed, or else the nearest. */
static int refuse_unknown(const char *typed)
{
    char name[LONGEST_NAME], nearest[LONGEST_NAME] = "";
    struct suggestion suggestion = {.typed = without_dashes(typed)};
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        for (const char *names = option->names; take_name(&names, name);) {
            if (suggestion.typed[0] && suggestion.typed[1] &&
                strncmp(without_dashes(name), suggestion.typed, strlen(suggestion.typed)) == 0)
                return refuse_with(typed, name);
            int before = suggestion.distance;
            suggestion_offer(&suggestion, without_dashes(name));
            if (!*nearest || suggestion.distance < before)
                memcpy(nearest, name, sizeof name);
        }
    return refuse_with(typed, nearest);
}

static int count_values(const struct option *option)
{
    if (!*option->values || *option->values == '[')
        return 0;
    return strchr(option->values, ' ') ? 2 : 1;
}

/* Steps `*words` over the values that follow an option. */
static int take_values(const struct option *option, char ***words, char *values[MOST_VALUES])
{
    if (values[0] && !*option->values)
        return fail(MPI_ERR_ARG, "this option takes no value");
    for (int i = values[0] ? 1 : 0; i < count_values(option); i++) {
        if (i == 1 && strncmp(option->values, "NAME ", 5) == 0 && strchr(values[0], '='))
            break;
        if (!**words)
            return fail(MPI_ERR_ARG, "%s must follow", option->values);
        values[i] = *(*words)++;
    }
    return MPI_SUCCESS;
}

static bool is_for_placement(const struct option *option)
{
    while (option->names)
        option--;
    return strncmp(option->help, PLACEMENT_HEADING, strlen(PLACEMENT_HEADING)) == 0;
}

static int read_option(struct options *options, char ***words)
{
    char **first = *words;
    char *word = *(*words)++, *equals = strchr(word, '='), typed[2 * LONGEST_NAME];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    const struct option *option = find_with(typed, strcmp);
    if (!option)
        option = find_with(typed, strcasecmp);
    if (!option)
        option = find_by_start(typed);
    if (!option)
        return refuse_unknown(typed);
    if (option->apply == options_not_followed)
        options_warn(options, text_format("ignoring %s, which Hearth does not have", typed));
    char *values[MOST_VALUES] = {equals ? equals + 1 : NULL};
    int error = take_values(option, words, values);
    for (; is_for_placement(option) && first < *words; first++)
        strings_append(&options->placement_words, *first);
    if (!error && option->apply)
        error = option->apply(options, values);
    return error ? fail(error, "%s: %s", typed, error_detail(error)) : MPI_SUCCESS;
}

static void add_program(struct options *options)
{
    options->programs =
        memory_resize(options->programs, ++options->program_count, sizeof *options->programs);
    *options_program(options) = (struct program){0};
}

void options_next_program(struct options *options)
{
    if (options_program(options)->arguments.count)
        add_program(options);
}

static bool is_colon(const char *word)
{
    return strcmp(word, ":") == 0;
}

int options_read_words(struct options *options, char **words)
{
    while (*words) {
        while (*words && **words == '-' && strcmp(*words, "--") != 0)
            TRY(read_option(options, &words));
        if (*words && strcmp(*words, "--") == 0)
            words++;
        struct program *program = options_program(options);
        for (; *words && (!is_colon(*words) || program->arguments.count < program->word_count);
             words++)
            strings_append(&program->arguments, *words);
        if (!*words)
            break;
        if (!program->arguments.count && program->count)
            return fail(MPI_ERR_ARG, "a program is missing before ':'");
        options_next_program(options);
        words++;
    }
    return MPI_SUCCESS;
}

static int finish_programs(struct options *options)
{
    struct program *last = options_program(options);
    if (!last->arguments.count && !last->count && options->program_count > 1) {
        free(last->variables.items);
        if (last->placement) /* as on a configuration file's last line */
            request_inherit(&options->placement, last->placement);
        free(last->placement);
        options->program_count--;
    } else if (!last->arguments.count && options->action == ACTION_RUN) {
        return fail(MPI_ERR_ARG, "there is no program to run; write, for example, "
                                 "`mpiexec -n 4 ./program`, or see --help");
    }
    int64_t size = 0;
    for (int i = 0; i < options->program_count; i++) {
        if (!options->programs[i].count && options->program_count > 1)
            options->programs[i].count = 1;
        size += options->programs[i].count;
    }
    if (size > MAX_RANKS)
        return fail(MPI_ERR_ARG, "the programs have more than %d ranks, which is the limit",
                    MAX_RANKS);
    return MPI_SUCCESS;
}

int options_parse(struct options *options, char **words)
{
    *options = (struct options){0};
    add_program(options);
    TRY(options_read_words(options, words));
    return finish_programs(options);
}

void options_free(struct options *options)
{
    for (int i = 0; i < options->program_count; i++) {
        free(options->programs[i].arguments.items);
        free(options->programs[i].variables.items);
        free(options->programs[i].placement);
    }
    strings_free(&options->owned);
    strings_free(&options->warnings);
    free(options->parameters.items);
    free(options->placement_words.items);
    free(options->profiles.items);
    free(options->variables.items);
    free(options->programs);
}

void options_write_help(FILE *out)
{
    fputs("usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]\n\n"
          "Runs a job of ranks on this machine. Options take one dash or two.\n",
          out);
    for (const struct option *option = option_table; option < option_table + option_count;
         option++) {
        char name[LONGEST_NAME], usage[2 * LONGEST_NAME];
        const char *names = option->names;
        if (!take_name(&names, name)) {
            fprintf(out, "\n%s\n", option->help);
        } else if (option->help) {
            snprintf(usage, sizeof usage, "%s%s%s", name, count_values(option) ? " " : "",
                     option->values);
            /* The man page and the completion find a term's end by two spaces. */
            fprintf(out, "  %-25s  %s\n", usage, option->help);
        }
    }
    fputs(
        "\nOther MPIs' options that mean nothing on one machine are accepted. `hearth info` lists\n"
        "the settings, and docs/launcher.md and docs/placement.md tell the rest.\n",
        out);
}
