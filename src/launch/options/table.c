#include "launch/options/table.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/output_name.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Defines an `apply` function. */
#define OPTION(name) static int name(struct options *options, char **values __attribute__((unused)))

/* Defines one that stores a value in a field. */
#define OPTION_SETS(name, field, value)                                                            \
    OPTION(name)                                                                                   \
    {                                                                                              \
        (field) = (value);                                                                         \
        return MPI_SUCCESS;                                                                        \
    }

/* Defines one that leaves the work to a call. */
#define OPTION_CALLS(name, call)                                                                   \
    OPTION(name)                                                                                   \
    {                                                                                              \
        return call;                                                                               \
    }

static int read_count(const char *text, int most, int *count)
{
    if (!text_to_number(text, 1, most, count))
        return fail(MPI_ERR_ARG, "'%.40s' will not do; give a whole number from 1 to %d", text,
                    most);
    return MPI_SUCCESS;
}

/* Takes NAME=VALUE, or NAME and VALUE, or a NAME that keeps the value it has. */
static int add_variable(struct options *options, struct strings *list, char *name,
                        const char *value)
{
    if (!*name || *name == '=')
        return fail(MPI_ERR_ARG, "the variable has no name");
    if (strchr(name, '='))
        strings_append(list, name);
    else if (value)
        strings_append(list, options_own(options, text_format("%s=%s", name, value)));
    return MPI_SUCCESS;
}

/* Open MPI's ranks per machine. */
OPTION(set_count_unless_given)
{
    int *count = &options_program(options)->count, unused;
    return read_count(values[0], MAX_RANKS, *count ? &unused : count);
}

OPTION(export_variable)
{
    bool is_for_all = options->program_count == 1;
    return add_variable(options,
                        is_for_all ? &options->variables : &options_program(options)->variables,
                        values[0], NULL);
}

/* NAME, or NAME* for all that start so. */
OPTION(unset_variables)
{
    size_t length = strcspn(values[0], "*=");
    if (!length || values[0][length] == '=')
        return fail(MPI_ERR_ARG, "give the name of a variable, or its start and a *");
    if (!values[0][length])
        strings_append(&options->variables, values[0]);
    for (char **each = environ; values[0][length] && *each; each++)
        if (strncmp(*each, values[0], length) == 0)
            strings_append(
                &options->variables,
                options_own(options, text_format("%.*s", (int)strcspn(*each, "="), *each)));
    return MPI_SUCCESS;
}

static const char *value_so_far(const struct options *options, const char *name)
{
    size_t length = strlen(name);
    for (int i = options->variables.count; i-- > 0;) {
        const char *variable = options->variables.items[i];
        if (strcspn(variable, "=") == length && strncmp(variable, name, length) == 0)
            return variable[length] ? variable + length + 1 : NULL;
    }
    return getenv(name);
}

/* The first value is like PATH[:], with the separator in the brackets. */
static int extend_variable(struct options *options, char **values, bool at_front)
{
    char *name = options_own(options, memory_copy_string(values[0])), *bracket = strchr(name, '[');
    if (!bracket || !bracket[1] || strcmp(bracket + 2, "]") != 0)
        return fail(MPI_ERR_ARG, "write the name with its separator, like 'PATH[:]'");
    *bracket = '\0';
    const char *old = value_so_far(options, name);
    if (!old || !*old)
        return add_variable(options, &options->variables, name, values[1]);
    char *joined =
        text_format("%s%c%s", at_front ? values[1] : old, bracket[1], at_front ? old : values[1]);
    return add_variable(options, &options->variables, name, options_own(options, joined));
}

OPTION(set_mca_parameter)
{
    if (values[1] && text_is_one_of(values[0], "coll_sync_barrier_before"))
        return add_variable(options, &options->variables, "HEARTH_COLL_SYNC_BEFORE", values[1]);
    if (values[1] && text_is_one_of(values[0], "coll_sync_barrier_after"))
        return add_variable(options, &options->variables, "HEARTH_COLL_SYNC_AFTER", values[1]);
    if (values[1])
        strings_append(&options->parameters,
                       options_own(options, text_format("OMPI_MCA_%s=%s", values[0], values[1])));
    return MPI_SUCCESS;
}

int options_read_timeout(struct options *options, const char *text)
{
    char *end;
    options->timeout = strtod(text, &end);
    if (end == text || *end || !(options->timeout >= 0 && options->timeout <= INT_MAX))
        return fail(MPI_ERR_ARG, "'%.40s' is not a number of seconds, such as 90 or 0.5", text);
    return MPI_SUCCESS;
}

OPTION(set_stdin)
{
    if (text_is_one_of(values[0], "none"))
        options->stdin_rank = NO_RANK;
    else if (!text_to_number(values[0], 0, MAX_RANKS - 1, &options->stdin_rank))
        return fail(MPI_ERR_ARG, "'%.40s' is not a rank; give one, or none", values[0]);
    return MPI_SUCCESS;
}

OPTION(set_output_name)
{
    if (!*values[0])
        return fail(MPI_ERR_ARG, "the name is empty");
    options->output_files[0] = options_own(options, text_format("%s.%%r.out", values[0]));
    options->output_files[1] = options_own(options, text_format("%s.%%r.err", values[0]));
    return MPI_SUCCESS;
}

OPTION(set_output_folder)
{
    if (!*values[0])
        return fail(MPI_ERR_ARG, "the name is empty");
    options->output_files[0] = options_own(options, text_format("%s/1/rank.%%r/stdout", values[0]));
    options->output_files[1] = options_own(options, text_format("%s/1/rank.%%r/stderr", values[0]));
    return MPI_SUCCESS;
}

/* Open MPI 5's way to write the other output options, such as tag,file=NAME:nocopy. */
OPTION(set_output_forms)
{
    char *forms = options_own(options, memory_copy_string(values[0]));
    for (char *form; (form = strsep(&forms, ",:"));)
        if (text_is_one_of(form, "tag|tag-detailed|tag-fullname|rank"))
            options->tag_style = text_is_one_of(form, "rank") ? TAG_RANK : TAG_RANK_AND_STREAM;
        else if (text_is_one_of(form, "timestamp"))
            options->stamps_output = true;
        else if (strncasecmp(form, "dir=", strlen("dir=")) == 0 ||
                 strncasecmp(form, "directory=", strlen("directory=")) == 0)
            TRY(set_output_folder(options, (char *[]){strchr(form, '=') + 1}));
        else if (text_is_one_of(form, "merge|merge-stderr-to-stdout"))
            options->merges_streams = true;
        else if (strncasecmp(form, "file=", strlen("file=")) == 0)
            TRY(set_output_name(options, (char *[]){form + strlen("file=")}));
        else if (!text_is_one_of(form, "nocopy|copy|raw"))
            return fail(
                MPI_ERR_ARG,
                "there is no form '%.40s'; give tag, timestamp, merge, file=NAME or dir=NAME",
                form);
    return MPI_SUCCESS;
}

OPTION(add_profile)
{
    strings_append(&options->profiles, values[0]);
    return output_name_check(values[0], OUTPUT_TEXT);
}

OPTION(set_trace)
{
    options->trace = values[0];
    if (output_format_of(values[0]) != OUTPUT_JSON)
        return fail(MPI_ERR_ARG, "'%.200s' will not do; give a file whose name ends in .json",
                    values[0]);
    return output_check_writable(values[0]);
}

OPTION(set_dry_run)
{
    if (values[0] && !text_is_one_of(values[0], "csv"))
        return fail(MPI_ERR_ARG, "there is no form '%.40s'; write --dry-run or --dry-run=csv",
                    values[0]);
    options->action = values[0] ? ACTION_CSV : ACTION_DRAW;
    return MPI_SUCCESS;
}

OPTION(ask_for_checks)
{
    if (values[0] && !text_is_one_of(values[0], "continue"))
        return fail(MPI_ERR_ARG, "there is no form '%.40s'; write --check or --check=continue",
                    values[0]);
    return add_variable(options, &options->variables, "HEARTH_CHECK",
                        values[0] ? "continue" : "on");
}

/* The path is made absolute for the launchers of spawned jobs, which may run in other folders. */
OPTION(add_suppressions)
{
    if (!*values[0])
        return fail(MPI_ERR_ARG, "the file has no name");
    const char *checking = value_so_far(options, "HEARTH_CHECK"),
               *others = value_so_far(options, "HEARTH_CHECK_SUPPRESSIONS");
    if (!checking || !text_is_one_of(checking, "continue"))
        TRY(add_variable(options, &options->variables, "HEARTH_CHECK", "on"));
    char *folder = *values[0] == '/' ? NULL : getcwd(NULL, 0),
         *files = text_format("%s%s%s%s%s", others ? others : "", others ? "\n" : "",
                              folder ? folder : "", folder ? "/" : "", values[0]);
    free(folder);
    return add_variable(options, &options->variables, "HEARTH_CHECK_SUPPRESSIONS",
                        options_own(options, files));
}

OPTION(set_ranks_per_package)
{
    options_placement(options)->map = (struct target){TARGET_LEVEL, LEVEL_PACKAGE};
    return read_count(values[0], MAX_RANKS, &options_placement(options)->ranks_per_object);
}

/* Open MPI's older way to write ppr, as in "2:socket". */
OPTION(set_ranks_per_object)
{
    return request_map_by(options_placement(options),
                          options_own(options, text_format("ppr:%s", values[0])));
}

/* clang-format off */
OPTION_CALLS(set_count, read_count(values[0], MAX_RANKS, &options_program(options)->count))
OPTION_CALLS(set_word_count, read_count(values[0], INT_MAX, &options_program(options)->word_count))
OPTION_SETS(set_directory, options_program(options)->directory, values[0])
OPTION_SETS(set_search_path, options_program(options)->search_path, values[0])
OPTION_CALLS(set_own_variable,
             add_variable(options, &options_program(options)->variables, values[0], values[1]))
OPTION_CALLS(set_common_variable, add_variable(options, &options->variables, values[0], values[1]))
OPTION_CALLS(read_config_file, options_read_config_file(options, values[0]))
OPTION_CALLS(set_timeout, options_read_timeout(options, values[0]))
OPTION_CALLS(set_trace_events, read_count(values[0], INT_MAX, &options->trace_events))
OPTION_CALLS(set_abi, add_variable(options, &options->variables, "HEARTH_ABI", values[0]))
OPTION_CALLS(set_error_handler,
             add_variable(options, &options->variables, "HEARTH_INITIAL_ERRHANDLER", values[0]))
OPTION_CALLS(add_hosts, hosts_add_list(&options->hosts, values[0]))
OPTION_CALLS(add_host_file, hosts_add_file(&options->hosts, values[0]))
OPTION_CALLS(set_ranks_per_host, read_count(values[0], MAX_RANKS, &options->ranks_per_host))
OPTION_CALLS(set_universe_size, read_count(values[0], INT_MAX, &options->universe_size))
OPTION_SETS(tag_with_stream, options->tag_style, TAG_RANK_AND_STREAM)
OPTION_SETS(tag_with_rank, options->tag_style, TAG_RANK)
OPTION_SETS(merge_streams, options->merges_streams, true)
OPTION_SETS(set_stdout_pattern, options->output_files[0], values[0])
OPTION_SETS(set_stderr_pattern, options->output_files[1], values[0])
OPTION_CALLS(set_map_by, request_map_by(options_placement(options), values[0]))
OPTION_CALLS(set_bind_to, request_bind_to(options_placement(options), values[0]))
OPTION_CALLS(set_rank_by, request_rank_by(options_placement(options), values[0]))
OPTION_CALLS(set_cpu_set, request_cpu_set(options_placement(options), values[0]))
OPTION_CALLS(set_cores_per_rank, read_count(values[0], MAX_IDS, &options_placement(options)->cores_per_rank))
OPTION_SETS(set_rank_file, options->placement.rank_file, values[0])
OPTION_SETS(count_hwthreads, options_placement(options)->counts_hwthreads, true)
OPTION_SETS(allow_overload, options_placement(options)->may_overload, true)
OPTION_CALLS(set_membind, request_membind(options_placement(options), values[0]))
OPTION_CALLS(set_shm_placement, request_shm_placement(&options->placement, values[0]))
OPTION_CALLS(set_cpu_list, request_cpu_list(options_placement(options), values[0]))
OPTION_CALLS(set_core_kind, request_core_kind(options_placement(options), values[0]))
OPTION_SETS(forbid_overload, options_placement(options)->must_not_overload, true)
OPTION_CALLS(map_by_core, request_map_by(options_placement(options), "core"))
OPTION_CALLS(map_by_package, request_map_by(options_placement(options), "package"))
OPTION_CALLS(map_elsewhere, request_map_by(options_placement(options), ":nolocal"))
OPTION_CALLS(bind_to_core, request_bind_to(options_placement(options), "core"))
OPTION_CALLS(bind_to_package, request_bind_to(options_placement(options), "package"))
OPTION_CALLS(bind_to_none, request_bind_to(options_placement(options), "none"))
OPTION_SETS(set_one_rank_per_host, options->ranks_per_host, 1)
OPTION_CALLS(read_tune_files, options_read_tune_files(options, values[0]))
OPTION_CALLS(prepend_to_variable, extend_variable(options, values, true))
OPTION_CALLS(append_to_variable, extend_variable(options, values, false))
OPTION_SETS(stamp_output, options->stamps_output, true)
OPTION_SETS(set_pid_file, options->pid_file, values[0])
OPTION_SETS(keep_quiet, options->is_quiet, true)
OPTION_SETS(only_draw, options->action, ACTION_DRAW)
OPTION_SETS(report_bindings, options->reports_bindings, true)
OPTION_SETS(ask_for_help, options->action, ACTION_HELP)
OPTION_SETS(ask_for_version, options->action, ACTION_VERSION)

const struct option option_table[] = {
    {.help = "For one program:"},
    {"-n -np -c", "N", set_count, "ranks to start, up to 16384 (default: the usable cores)"},
    {"-N", "N", set_count_unless_given, NULL},
    {"-wdir -wd", "FOLDER", set_directory, "run in this folder"},
    {"-path", "FOLDERS", set_search_path, "look for the program here before PATH"},
    {"-env", "NAME VALUE", set_own_variable, "set an environment variable"},
    {"--argc", "N", set_word_count, "the next N words are the command, even if one is ':'"},

    {.help = "For the job:"},
    {"-genv", "NAME VALUE", set_common_variable, "set an environment variable for every program"},
    {"-x --set-env", "NAME[=VALUE]", export_variable, "the same; after a ':', for that program alone"},
    {"--unset-env", "NAME", unset_variables, "remove a variable, or with NAME* all that start so"},
    {"--prepend-env", "NAME[:] VALUE", prepend_to_variable, "add to a variable's start, with the bracketed separator"},
    {"--append-env", "NAME[:] VALUE", append_to_variable, "the same at its end"},
    {"--tune --am", "FILES", read_tune_files, "read Open MPI's files of variables and parameters"},
    {"-configfile --app", "FILE", read_config_file, "read options and programs, a program to a line"},
    {"--timeout", "SECONDS", set_timeout, "end the job after this long, with status 110"},
    {"--check", "[=continue]", ask_for_checks, "find mistakes in the use of MPI: the first, or all"},
    {"--suppressions", "FILE", add_suppressions, "check, but skip the findings that this file lists"},
    {"--profile", "FILE", add_profile, "write times, call sites and placement to FILE.html, .json, .txt or -"},
    {"--trace", "FILE.json", set_trace, "write a timeline of calls and messages, for Perfetto"},
    {"--trace-events", "N", set_trace_events, "the most events that a rank keeps (default: 4 million in all)"},
    {"--abi", "WORD", set_abi, "auto, standard, mpich, openmpi or none: see HEARTH_ABI"},
    {"-initial-errhandler -mpi_initial_errhandler", "WORD", set_error_handler,
     "mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return"},
    {"-host -hosts -H -hostlist", "LIST", add_hosts, "this machine and its slots, like localhost:4"},
    {"-hostfile -machinefile -machine -f --default-hostfile", "FILE", add_host_file, "the same, from a file"},
    {"-ppn -perhost -npernode", "N", set_ranks_per_host, "ranks to start if -n is not given"},
    {"--pernode", "", set_one_rank_per_host, NULL},
    {"--report-pid", "FILE", set_pid_file, "write the process id of mpiexec there; - is stdout"},
    {"-usize", "N", set_universe_size, "the value of MPI_UNIVERSE_SIZE"},
    {"--mca --gmca --omca --prtemca --pmixmca --gpmixmca", "KEY VALUE", set_mca_parameter,
     "Open MPI's parameters for placement, variables and coll_sync"},

    {.help = "Input and output:"},
    {"--tag-output", "", tag_with_stream, "start each line with [1,RANK]<stdout>: or <stderr>:"},
    {"-prepend-rank -l", "", tag_with_rank, "start each line with [RANK]"},
    {"--output-filename", "NAME", set_output_name, "write to NAME.RANK.out and NAME.RANK.err instead"},
    {"-outfile-pattern", "PATTERN", set_stdout_pattern, "write stdout to this file; %r is the rank"},
    {"-errfile-pattern", "PATTERN", set_stderr_pattern, "the same for stderr"},
    {"--merge-stderr-to-stdout", "", merge_streams, "send the ranks' stderr where their stdout goes"},
    {"--timestamp-output", "", stamp_output, "start each line with the time"},
    {"--output-directory", "FOLDER", set_output_folder, "write to FOLDER/1/rank.RANK/stdout and stderr instead"},
    {"--output", "FORMS", set_output_forms, NULL},
    {"--stdin", "RANK|none", set_stdin, "the rank that reads the input (default: 0)"},

    {.help = PLACEMENT_HEADING " (OBJECT is hwthread, core, l2cache, l3cache, numa, package or socket):"},
    {"--map-by", "OBJECT[:PE=n]", set_map_by, "deal ranks over these, with n cores each; or ppr:N:OBJECT"},
    {"--rank-by", "fill|round-robin", set_rank_by, "number the ranks of each object in a block, or in turns"},
    {"--bind-to", "OBJECT|none", set_bind_to, "what a rank may run on (default: what it is mapped to)"},
    {"--cpu-set", "LIST", set_cpu_set, "use only these CPUs, by OS number, like 0-3,8"},
    {"--cpu-list", "LIST", set_cpu_list, "use only these cores, by logical number"},
    {"--core-kind", "KIND", set_core_kind, "use only performance or efficiency cores"},
    {"--rankfile -rf", "FILE", set_rank_file, "place ranks by lines like 'rank 0=localhost slot=0-1'"},
    {"--use-hwthread-cpus", "", count_hwthreads, "count hardware threads in place of cores"},
    {"--oversubscribe", "", allow_overload, "let ppr and PE ask for more cores than there are"},
    {"--nooversubscribe --no-oversubscribe", "", forbid_overload, "refuse more ranks than cores"},
    {"--membind", "POLICY", set_membind,
     "local, interleave, bind:NODES, preferred:NODE, remote, high-bandwidth or high-capacity"},
    {"--shm-placement", "WHERE", set_shm_placement, "rings and slots: receiver, sender, interleave or node:N"},
    {"--report-bindings --display-map --display-devel-map -print-rank-map", "", report_bindings, "say where each rank runs, on stderr"},
    {"--dry-run", "[=csv]", set_dry_run, "draw the placement, or list it, and run nothing"},
    {"--cpus-per-rank --cpus-per-proc", "N", set_cores_per_rank, NULL},
    {"--display", "LIST", report_bindings, NULL},
    {"-npersocket", "N", set_ranks_per_package, NULL},
    {"--ppr", "N:OBJECT", set_ranks_per_object, NULL},
    {"--bycore", "", map_by_core, NULL},
    {"--bysocket", "", map_by_package, NULL},
    {"--nolocal", "", map_elsewhere, NULL},
    {"--bind-to-core", "", bind_to_core, NULL},
    {"--bind-to-socket", "", bind_to_package, NULL},
    {"--bind-to-none", "", bind_to_none, NULL},
    {"--do-not-launch", "", only_draw, NULL},

    {.help = "Other:"},
    {"--quiet -q", "", keep_quiet, "print no warnings about options and placement"},
    {"--help -h", "", ask_for_help, "show this text"},
    {"--version -V -info", "", ask_for_version, "show the version"},

    {"-envnone -genvnone --xml --continuous --enable-recovery --set-cwd-to-session-dir --stop-on-exec "
     "--stop-in-init --stop-in-app --output-proctable --display-topo --report-child-jobs-separately "
     "--set-sid", "", options_not_followed, NULL},
    {"-envlist -genvlist -envexcl -genvexcl -binding --xterm --xml-file --max-restarts --runtime-options "
     "--pset --report-uri --report-events --preload-files --add-host --add-hostfile", "VALUE",
     options_not_followed, NULL},

    {"--allow-run-as-root --noprefix --enable-mpirun-prefix-by-default --verbose -v --bynode --byslot "
     "-envall -genvall -localonly -rr -enable-x -disable-x -disable-hostname-propagation "
     "-print-all-exitcodes -ordered-output --display-allocation --display-devel-allocation "
     "--disable-recovery --get-stack-traces --report-state-on-timeout --preload-binary --show-progress "
     "--leave-session-attached --debug-daemons --debug-daemons-file --hetero-nodes --no-app-prefix",
     "", NULL, NULL},
    {"-launcher -launcher-exec -bootstrap -bootstrap-exec -rmk -demux -iface -localhost -arch "
     "-topolib --prefix --pmix-prefix --app-pmix-prefix --tmpdir --stream-buffering --launch-agent "
     "--max-vm-size --personality --forward-signals --spawn-timeout", "VALUE", NULL, NULL},
};
/* clang-format on */

const int option_count = LENGTH_OF(option_table);
