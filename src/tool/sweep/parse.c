#include "base/error.h"
#include "base/memory.h"
#include "launch/options/options.h"
#include "launch/output_name.h"
#include "tool/sweep/sweep.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 5, MOST_ROUNDS = 1000, MOST_TRIALS = 1000 };

#define AXES "n|np|map-by|bind-to|rank-by|membind|shm-placement|rankfile|rf|core-kind"
#define OTHERS_WITH_VALUES "vary|output|o|runs|warmup|warm-up|metric|keep"

char *sweep_own(struct sweep *sweep, char *text)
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

struct axis *sweep_new_axis(struct sweep *sweep)
{
    sweep->axes = memory_resize(sweep->axes, sweep->axis_count + 1, sizeof *sweep->axes);
    sweep->axes[sweep->axis_count] = (struct axis){0};
    return &sweep->axes[sweep->axis_count++];
}

bool sweep_read_pair(const char *text, int *ranks, int *threads)
{
    char *end;
    *ranks = (int)min64(max64(0, strtol(text, &end, 10)), MAX_RANKS + 1);
    return *ranks >= 1 && *ranks <= MAX_RANKS && tolower((unsigned char)*end) == 'x' &&
           text_to_number(end + 1, 1, MAX_IDS, threads);
}

static int add_axis(struct sweep *sweep, const char *option, const char *variable, const char *list)
{
    struct axis *axis = sweep_new_axis(sweep);
    *axis = (struct axis){.option = option, .variable = variable};
    split_values(axis, sweep_own(sweep, memory_copy_string(list)));
    for (int i = 0; i < axis->values.count; i++)
        if (!*axis->values.items[i])
            return fail(MPI_ERR_ARG, "'%.80s' has an empty value; write a list like core,numa",
                        list);
    return MPI_SUCCESS;
}

static int add_variable_axis(struct sweep *sweep, const char *text)
{
    size_t length = strcspn(text, "=");
    if (!length || !text[length])
        return fail(MPI_ERR_ARG, "cannot read '%.80s'; write --vary NAME=VALUE,VALUE", text);
    return add_axis(sweep, "-x", sweep_own(sweep, text_format("%.*s", (int)length, text)),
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
        return output_name_check(value, OUTPUT_CSV);
    }
    if (text_is_one_of(name, "metric"))
        return metric_compile(&sweep->metric, value);
    if (text_is_one_of(name, "keep")) {
        sweep->kept_folder = value;
        return MPI_SUCCESS;
    }
    bool is_runs = text_is_one_of(name, "runs");
    if (!text_to_number(value, is_runs, MOST_ROUNDS,
                        is_runs ? &sweep->rounds : &sweep->warm_up_rounds))
        return fail(MPI_ERR_ARG, "%s is '%.40s'; give a number from %d to %d", option, value,
                    is_runs, MOST_ROUNDS);
    return MPI_SUCCESS;
}

static bool apply_switch(struct sweep *sweep, const char *word)
{
    if (text_is_one_of(word, "--auto|-auto"))
        sweep->is_automatic = true;
    else if (text_is_one_of(word, "--higher|--higher-is-better"))
        sweep->metric.higher_is_better = true;
    else if (text_is_one_of(word, "--lower|--lower-is-better"))
        sweep->metric.higher_is_better = false;
    else
        return false;
    return true;
}

static int read_options(struct sweep *sweep, char **words, char **end)
{
    while (words < end) {
        char *word = *words++, *equals = strchr(word, '=');
        if (apply_switch(sweep, word))
            continue;
        char *option = sweep_own(sweep, text_format("%.*s", (int)strcspn(word, "="), word));
        if (*word != '-' ||
            !text_is_one_of(option + strspn(option, "-"), AXES "|" OTHERS_WITH_VALUES))
            strings_append(&sweep->common, word);
        else if (!equals && words == end)
            return fail(MPI_ERR_ARG, "%s needs a value", option);
        else
            TRY(apply(sweep, option, equals ? equals + 1 : *words++));
    }
    return MPI_SUCCESS;
}

static void add_to_label(struct sweep *sweep, struct trial *trial, const char *text)
{
    trial->label = sweep_own(sweep, text_format("%s%s%s", trial->label ? trial->label : "",
                                                trial->label ? " " : "", text));
}

/* Takes over the line. */
static void add_words(struct sweep *sweep, struct trial *trial, char *line)
{
    add_to_label(sweep, trial, sweep_own(sweep, line));
    while (line)
        strings_append(&trial->words, strsep(&line, " "));
}

/* An axis with one value tells no trial from another, so it stays out of the labels. */
static void add_choice(struct sweep *sweep, struct trial *trial, const struct axis *axis,
                       char *value)
{
    if (text_is_one_of(value, "default"))
        return;
    int ranks, threads;
    if (axis_counts_ranks(axis) && sweep_read_pair(value, &ranks, &threads)) {
        add_words(sweep, trial, text_format("-n %d -x OMP_NUM_THREADS=%d", ranks, threads));
        return;
    }
    if (!axis->option) {
        add_words(sweep, trial, memory_copy_string(value));
        return;
    }
    if (axis->variable)
        value = sweep_own(sweep, text_format("%s=%s", axis->variable, value));
    strings_append(&trial->words, (char *)axis->option);
    strings_append(&trial->words, value);
    if (axis->values.count > 1 || sweep->trial_count == 1)
        add_to_label(sweep, trial, sweep_own(sweep, text_format("%s %s", axis->option, value)));
}

static void make_trial(struct sweep *sweep, int number)
{
    struct trial *trial = &sweep->trials[number];
    trial->number = number;
    trial->seconds = memory_zeroed(sweep->rounds, sizeof *trial->seconds);
    if (sweep->metric.pattern)
        trial->figures = memory_zeroed(sweep->rounds, sizeof *trial->figures);
    int stride = sweep->trial_count;
    for (int i = 0; i < sweep->axis_count; i++) {
        const struct axis *axis = &sweep->axes[i];
        stride /= axis->values.count;
        add_choice(sweep, trial, axis, axis->values.items[number / stride % axis->values.count]);
    }
    if (!trial->label)
        trial->label = sweep_own(sweep, memory_copy_string("default"));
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
    *sweep = (struct sweep){.rounds = DEFAULT_ROUNDS};
    char **end = words;
    while (*end && strcmp(*end, "--") != 0)
        end++;
    if (!*end || !end[1])
        return fail(MPI_ERR_ARG, "name the program after a --, as in: hearth sweep -n 4 "
                                 "--map-by core,numa -- ./app");
    sweep->command = end + 1;
    TRY(read_options(sweep, words, end));
    if (sweep->metric.higher_is_better && !sweep->metric.pattern)
        return fail(MPI_ERR_ARG, "--higher needs a figure to rank by; add --metric REGEX");
    return check_common_options(sweep);
}

int sweep_make_trials(struct sweep *sweep)
{
    int64_t count = 1;
    for (int i = 0; i < sweep->axis_count; i++)
        if ((count *= sweep->axes[i].values.count) > MOST_TRIALS)
            return fail(MPI_ERR_ARG, "that makes over %d combinations; list fewer values",
                        MOST_TRIALS);
    sweep->trial_count = (int)count;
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
        free(sweep->trials[i].figures);
        free(sweep->trials[i].failure);
    }
    for (int i = 0; i < sweep->axis_count; i++)
        free(sweep->axes[i].values.items);
    metric_free(&sweep->metric);
    free(sweep->trials);
    free(sweep->axes);
    strings_free(&sweep->owned);
    free(sweep->common.items);
    free(sweep->outputs.items);
}
