#include "base/error.h"
#include "base/memory.h"
#include "launch/options/options.h"
#include "launch/output_name.h"
#include "tool/sweep/sweep.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 5, MOST_ROUNDS = 1000, MOST_TRIALS = 1000 };

#define AXES "n|np|map-by|bind-to|rank-by|membind|shm-placement|rankfile|rf"

static char *own(struct sweep *sweep, char *text)
{
    strings_append(&sweep->owned, text);
    return text;
}

/* In "bind:0,2,local" the first comma belongs to the list of nodes. */
static void split_values(struct axis *axis, char *list)
{
    bool has_node_lists = strstr(axis->option, "membind");
    strings_append(&axis->values, list);
    for (char *comma = list; (comma = strchr(comma, ',')); comma++)
        if (!has_node_lists || !isdigit((unsigned char)comma[1])) {
            *comma = '\0';
            strings_append(&axis->values, comma + 1);
        }
}

static int add_axis(struct sweep *sweep, const char *option, const char *variable, const char *list)
{
    sweep->axes = memory_resize(sweep->axes, sweep->axis_count + 1, sizeof *sweep->axes);
    struct axis *axis = &sweep->axes[sweep->axis_count++];
    *axis = (struct axis){.option = option, .variable = variable};
    split_values(axis, own(sweep, memory_copy_string(list)));
    for (int i = 0; i < axis->values.count; i++)
        if (!*axis->values.items[i])
            return fail(MPI_ERR_ARG, "'%.80s' has an empty value; write a list like core,numa",
                        list);
    sweep->trial_count *= (int)min64(axis->values.count, MOST_TRIALS + 1);
    if (sweep->trial_count > MOST_TRIALS)
        return fail(MPI_ERR_ARG, "that makes over %d combinations; list fewer values", MOST_TRIALS);
    return MPI_SUCCESS;
}

static int add_variable_axis(struct sweep *sweep, const char *text)
{
    size_t length = strcspn(text, "=");
    if (!length || !text[length])
        return fail(MPI_ERR_ARG, "cannot read '%.80s'; write --vary NAME=VALUE,VALUE", text);
    return add_axis(sweep, "-x", own(sweep, text_format("%.*s", (int)length, text)),
                    text + length + 1);
}

static int apply(struct sweep *sweep, const char *option, char *value)
{
    const char *name = option + strspn(option, "-");
    if (text_is_one_of(name, AXES))
        return add_axis(sweep, option, NULL, value);
    if (text_is_one_of(name, "vary"))
        return add_variable_axis(sweep, value);
    if (text_is_one_of(name, "output|o")) {
        strings_append(&sweep->outputs, value);
        return output_name_check(value, true);
    }
    if (!text_to_number(value, 1, MOST_ROUNDS, &sweep->rounds))
        return fail(MPI_ERR_ARG, "--runs is '%.40s'; give a number from 1 to %d", value,
                    MOST_ROUNDS);
    return MPI_SUCCESS;
}

static int read_options(struct sweep *sweep, char **words, char **end)
{
    while (words < end) {
        char *word = *words++, *equals = strchr(word, '=');
        char *option = own(sweep, text_format("%.*s", (int)strcspn(word, "="), word));
        if (*word != '-' ||
            !text_is_one_of(option + strspn(option, "-"), AXES "|vary|output|o|runs"))
            strings_append(&sweep->common, word);
        else if (!equals && words == end)
            return fail(MPI_ERR_ARG, "%s needs a value", option);
        else
            TRY(apply(sweep, option, equals ? equals + 1 : *words++));
    }
    return MPI_SUCCESS;
}

/* An axis with one value tells no trial from another, so it stays out of the labels. */
static void add_choice(struct sweep *sweep, struct trial *trial, const struct axis *axis,
                       char *value)
{
    if (text_is_one_of(value, "default"))
        return;
    if (axis->variable)
        value = own(sweep, text_format("%s=%s", axis->variable, value));
    strings_append(&trial->words, (char *)axis->option);
    strings_append(&trial->words, value);
    if (axis->values.count > 1 || sweep->trial_count == 1)
        trial->label = own(sweep, text_format("%s%s%s %s", trial->label ? trial->label : "",
                                              trial->label ? " " : "", axis->option, value));
}

static void make_trial(struct sweep *sweep, int number)
{
    struct trial *trial = &sweep->trials[number];
    trial->number = number;
    trial->seconds = memory_zeroed(sweep->rounds, sizeof *trial->seconds);
    int stride = sweep->trial_count;
    for (int i = 0; i < sweep->axis_count; i++) {
        const struct axis *axis = &sweep->axes[i];
        stride /= axis->values.count;
        add_choice(sweep, trial, axis, axis->values.items[number / stride % axis->values.count]);
    }
    if (!trial->label)
        trial->label = own(sweep, memory_copy_string("default"));
    text_make_printable(trial->label);
    for (char *c = trial->label; (c = strpbrk(c, "\n\t"));) /* a label is one cell of a table */
        *c = ' ';
}

/* A misspelt option would fail every run, so it is refused before the first. */
static int check_common_options(const struct sweep *sweep)
{
    struct strings words = {0};
    for (int i = 0; i < sweep->common.count; i++)
        strings_append(&words, sweep->common.items[i]);
    strings_append(&words, *sweep->command);
    struct options options = {0};
    int error = options_parse(&options, words.items);
    if (!error && (options.program_count != 1 || options.programs[0].arguments.count != 1))
        error = fail(MPI_ERR_ARG, "only options may come before the --; see hearth sweep --help");
    options_free(&options);
    free(words.items);
    return error;
}

int sweep_parse(struct sweep *sweep, char **words)
{
    *sweep = (struct sweep){.rounds = DEFAULT_ROUNDS, .trial_count = 1};
    char **end = words;
    while (*end && strcmp(*end, "--") != 0)
        end++;
    if (!*end || !end[1])
        return fail(MPI_ERR_ARG, "name the program after a --, as in: hearth sweep -n 4 "
                                 "--map-by core,numa -- ./app");
    sweep->command = end + 1;
    TRY(read_options(sweep, words, end));
    TRY(check_common_options(sweep));
    sweep->trials = memory_zeroed(sweep->trial_count, sizeof *sweep->trials);
    for (int number = 0; number < sweep->trial_count; number++)
        make_trial(sweep, number);
    return MPI_SUCCESS;
}

void sweep_free(struct sweep *sweep)
{
    for (int i = 0; sweep->trials && i < sweep->trial_count; i++) {
        free(sweep->trials[i].words.items);
        free(sweep->trials[i].seconds);
        free(sweep->trials[i].failure);
    }
    for (int i = 0; i < sweep->axis_count; i++)
        free(sweep->axes[i].values.items);
    for (int i = 0; i < sweep->owned.count; i++)
        free(sweep->owned.items[i]);
    free(sweep->trials);
    free(sweep->axes);
    free(sweep->owned.items);
    free(sweep->common.items);
    free(sweep->outputs.items);
}
