#include "tool/commands/commands.h"

#include "base/settings.h"
#include "base/suggest.h"
#include "base/version.h"
#include "launch/status.h"
#include "launch/text.h"

#include <stdio.h>
#include <string.h>

static const struct subcommand {
    const char *name, *usage;
    int (*run)(char **words);
    const char *help; /* NULL for one that only mpiexec runs: see launch/helper.h */
} subcommands[] = {
    {"info", "", hearth_info,
     "Show the version, the machine, what the kernel allows, and the settings."},
    {"probe", " [--cpu-set LIST] [--csv | --machine-file]", hearth_probe,
     "Measure latency from core to core, and bandwidth and latency from node to node."},
    {"status", " [PID]", hearth_status,
     "Show what each rank waits for, in the job of this mpiexec or rank, or in all of yours."},
    {"top", " [PID] [--interval SECONDS] [--count N]", hearth_top,
     "Show a running job live: each rank's CPU, call, share of time in MPI, rates and queues."},
    {"sweep",
     " [--auto] [--runs N] [--warmup N] [--metric REGEX [--higher | --lower]] [--keep FOLDER] "
     "[--output FILE] [--vary NAME=LIST] [OPTION...] -- PROGRAM [ARGUMENT...]",
     hearth_sweep,
     "Time every combination of mpiexec's placement options, given as in --map-by core,numa, or "
     "those that suit this machine."},
    {"report", " PROFILE.json [--output FILE]", hearth_report,
     "Summarise a saved profile, or write it as FILE.txt or FILE.html."},
    {"compare", " A.json B.json", hearth_compare,
     "Show what changed between two profiles: times, traffic, call sites and placement."},
    {"suggest", " PROFILE.json [--output FILE]", hearth_suggest,
     "Write a rank file that puts the ranks that exchange the most close together."},
    {"exec", " [--abi WORD] PROGRAM [ARGUMENT...]", hearth_exec,
     "Run a program that was built for another MPI, or a shell, on Hearth without mpiexec."},
    {"profile", " (only mpiexec --profile runs it)", hearth_profile, NULL},
    {"deadlock", " (only mpiexec runs it)", hearth_deadlock, NULL},
    {"findings", " (only mpiexec --check runs it)", hearth_findings, NULL},
    {"machine", "", hearth_machine, NULL},
};

static const struct subcommand *find_subcommand(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0)
            return &subcommands[i];
    return NULL;
}

static void describe(const struct subcommand *subcommand, FILE *out)
{
    fprintf(out, "  hearth %s%s\n      %s\n", subcommand->name, subcommand->usage,
            subcommand->help);
}

static void describe_all(FILE *out)
{
    fputs("usage:\n", out);
    for (size_t i = 0; i < LENGTH_OF(subcommands); i++)
        if (subcommands[i].help)
            describe(&subcommands[i], out);
    fputs("\nmpiexec runs jobs; see `mpiexec --help`.\n", out);
}

const char *hearth_take_option(char ***words, const char *name)
{
    const char *word = **words;
    size_t length = strlen(name);
    if (!word || strncmp(word, name, length) != 0)
        return NULL;
    if (word[length] == '=')
        return *(*words)++ + length + 1;
    if (word[length] || !(*words)[1])
        return NULL;
    *words += 2;
    return (*words)[-1];
}

int hearth_refuse(const char *subcommand, const char *word)
{
    const char *usage = find_subcommand(subcommand)->usage;
    if (word)
        complain("cannot use '%.80s' here; write: hearth %s%s", word, subcommand, usage);
    else
        complain("something is missing; write: hearth %s%s", subcommand, usage);
    return STATUS_USAGE;
}

int hearth_take_files(const char *subcommand, char **words, const char **input, const char **output)
{
    const char *value;
    *input = NULL;
    while (*words)
        if ((value = hearth_take_option(&words, "--output")) ||
            (value = hearth_take_option(&words, "-o")))
            *output = value;
        else if (*input || **words == '-')
            return hearth_refuse(subcommand, *words);
        else
            *input = *words++;
    return *input ? 0 : hearth_refuse(subcommand, NULL);
}

static int refuse_unknown(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < LENGTH_OF(subcommands); i++)
        if (subcommands[i].help)
            suggestion_offer(&suggestion, subcommands[i].name);
    complain("there is no subcommand '%.80s'; did you mean %s? --help lists them all", name,
             suggestion.nearest);
    return STATUS_USAGE;
}

static int run_subcommand(const struct subcommand *subcommand, char **words)
{
    if (subcommand->help && *words && text_is_one_of(*words, "--help|-h")) {
        puts("usage:");
        describe(subcommand, stdout);
        return status_after_printing();
    }
    int error = settings_load(subcommand->help != NULL);
    return error ? status_after_error(error) : subcommand->run(words);
}

int hearth(char **words)
{
    if (!*words) {
        describe_all(stderr);
        return STATUS_USAGE;
    }
    const struct subcommand *subcommand = find_subcommand(*words);
    if (subcommand)
        return run_subcommand(subcommand, words + 1);
    if (text_is_one_of(*words, "--help|-h|help"))
        describe_all(stdout);
    else if (text_is_one_of(*words, "--version|-V|version"))
        puts("hearth (Hearth MPI) " HEARTH_VERSION);
    else
        return refuse_unknown(*words);
    return status_after_printing();
}
