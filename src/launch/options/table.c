#include "launch/options/table.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/output_name.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

OPTION(set_mca_parameter)
{
    if (values[1] && text_is_one_of(values[0], "coll_sync_barrier_before"))
        return add_variable(options, &options->variables, "HEARTH_COLL_SYNC_BEFORE", values[1]);
    if (values[1] && text_is_one_of(values[0], "coll_sync_barrier_after"))
        return add_variable(options, &options->variables, "HEARTH_COLL_SYNC_AFTER", values[1]);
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

/* Open MPI 5's way to write the other output options, such as tag,file=NAME:nocopy. */
OPTION(set_output_forms)
{
    char *forms = options_own(options, memory_copy_string(values[0]));
    for (char *form; (form = strsep(&forms, ",:"));)
        if (text_is_one_of(form, "tag"))
            options->tag_style = TAG_RANK_AND_STREAM;
        else if (text_is_one_of(form, "merge|merge-stderr-to-stdout"))
            options->merges_streams = true;
        else if (strncasecmp(form, "file=", strlen("file=")) == 0)
            TRY(set_output_name(options, (char *[]){form + strlen("file=")}));
        else if (!text_is_one_of(form, "nocopy|raw"))
            return fail(MPI_ERR_ARG, "there is no form '%.40s'; give tag, merge or file=NAME",
                        form);
    return MPI_SUCCESS;
}

OPTION(add_profile)
{
    strings_append(&options->profiles, values[0]);
    return output_name_check(values[0], false);
}

OPTION(set_dry_run)
{
    if (values[0] && !text_is_one_of(values[0], "csv"))
        return fail(MPI_ERR_ARG, "there is no form '%.40s'; write --dry-run or --dry-run=csv",
                    values[0]);
    options->action = values[0] ? ACTION_CSV : ACTION_DRAW;
    return MPI_SUCCESS;
}

OPTION(set_ranks_per_package)
{
    options->placement.map = (struct target){TARGET_LEVEL, LEVEL_PACKAGE};
    return read_count(values[0], MAX_RANKS, &options->placement.ranks_per_object);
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
OPTION_CALLS(ask_for_checks, add_variable(options, &options->variables, "HEARTH_CHECK", "on"))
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
OPTION_CALLS(set_map_by, request_map_by(&options->placement, values[0]))
OPTION_CALLS(set_bind_to, request_bind_to(&options->placement, values[0]))
OPTION_CALLS(set_rank_by, request_rank_by(&options->placement, values[0]))
OPTION_CALLS(set_cpu_set, request_cpu_set(&options->placement, values[0]))
OPTION_CALLS(set_cores_per_rank, read_count(values[0], MAX_IDS, &options->placement.cores_per_rank))
OPTION_SETS(set_rank_file, options->placement.rank_file, values[0])
OPTION_SETS(count_hwthreads, options->placement.counts_hwthreads, true)
OPTION_SETS(allow_overload, options->placement.may_overload, true)
OPTION_CALLS(set_membind, memory_policy_parse(values[0], &options->placement.memory))
OPTION_CALLS(set_shm_placement, request_shm_placement(&options->placement, values[0]))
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
    {"-x", "NAME[=VALUE]", export_variable, "the same; after a ':', for that program alone"},
    {"-configfile --app", "FILE", read_config_file, "read options and programs, a program to a line"},
    {"--timeout", "SECONDS", set_timeout, "end the job after this long, with status 110"},
    {"--check", "", ask_for_checks, "find mistakes in the use of MPI that work only by luck"},
    {"--profile", "FILE", add_profile, "write times, traffic and placement to FILE.html or FILE.json"},
    {"--abi", "WORD", set_abi, "auto, standard, mpich, openmpi or none: see HEARTH_ABI"},
    {"-initial-errhandler -mpi_initial_errhandler", "WORD", set_error_handler,
     "mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return"},
    {"-host -hosts -H -hostlist", "LIST", add_hosts, "this machine and its slots, like localhost:4"},
    {"-hostfile -machinefile -machine -f --default-hostfile", "FILE", add_host_file, "the same, from a file"},
    {"-ppn -perhost -npernode", "N", set_ranks_per_host, "ranks to start if -n is not given"},
    {"-usize", "N", set_universe_size, "the value of MPI_UNIVERSE_SIZE"},
    {"--mca --gmca --omca --prtemca --pmixmca", "KEY VALUE", set_mca_parameter,
     "coll_sync_barrier_before and _after; others are ignored"},

    {.help = "Input and output:"},
    {"--tag-output", "", tag_with_stream, "start each line with [1,RANK]<stdout>: or <stderr>:"},
    {"-prepend-rank -l", "", tag_with_rank, "start each line with [RANK]"},
    {"--output-filename", "NAME", set_output_name, "write to NAME.RANK.out and NAME.RANK.err instead"},
    {"-outfile-pattern", "PATTERN", set_stdout_pattern, "write stdout to this file; %r is the rank"},
    {"-errfile-pattern", "PATTERN", set_stderr_pattern, "the same for stderr"},
    {"--merge-stderr-to-stdout", "", merge_streams, "send the ranks' stderr where their stdout goes"},
    {"--output", "FORMS", set_output_forms, NULL},
    {"--stdin", "RANK|none", set_stdin, "the rank that reads the input (default: 0)"},

    {.help = "Placement (OBJECT is hwthread, core, l2cache, l3cache, numa, package or socket):"},
    {"--map-by", "OBJECT[:PE=n]", set_map_by, "deal ranks over these, with n cores each; or ppr:N:OBJECT"},
    {"--rank-by", "fill", set_rank_by, "number the ranks of each object in a block"},
    {"--bind-to", "OBJECT|none", set_bind_to, "what a rank may run on (default: what it is mapped to)"},
    {"--cpu-set --cpu-list", "LIST", set_cpu_set, "use only these CPUs, by OS number, like 0-3,8"},
    {"--rankfile -rf", "FILE", set_rank_file, "place ranks by lines like 'rank 0=localhost slot=0-1'"},
    {"--use-hwthread-cpus", "", count_hwthreads, "count hardware threads in place of cores"},
    {"--oversubscribe", "", allow_overload, "let ppr and PE ask for more cores than there are"},
    {"--membind", "POLICY", set_membind, "local, interleave, bind:NODES, preferred:NODE or remote"},
    {"--shm-placement", "WHERE", set_shm_placement, "rings and slots: receiver, sender, interleave or node:N"},
    {"--report-bindings --display-map -print-rank-map", "", report_bindings, "say where each rank runs, on stderr"},
    {"--dry-run", "[=csv]", set_dry_run, "draw the placement, or list it, and run nothing"},
    {"--cpus-per-rank --cpus-per-proc", "N", set_cores_per_rank, NULL},
    {"--display", "LIST", report_bindings, NULL},
    {"-npersocket", "N", set_ranks_per_package, NULL},

    {.help = "Other:"},
    {"--help -h", "", ask_for_help, "show this text"},
    {"--version -V -info", "", ask_for_version, "show the version"},

    {"--allow-run-as-root --nooversubscribe --noprefix --enable-mpirun-prefix-by-default --quiet -q "
     "--verbose -v --bynode --byslot -envall -genvall -localonly -rr -enable-x -disable-x "
     "-disable-hostname-propagation -print-all-exitcodes -ordered-output -envnone -genvnone "
     "--no-oversubscribe --display-allocation --disable-recovery --get-stack-traces "
     "--report-state-on-timeout", "", NULL, NULL},
    {"-launcher -launcher-exec -bootstrap -bootstrap-exec -rmk -demux -iface -localhost -arch "
     "-topolib -envlist -genvlist --prefix --tmpdir --tune --stream-buffering", "VALUE", NULL, NULL},
};
/* clang-format on */

const int option_count = LENGTH_OF(option_table);
