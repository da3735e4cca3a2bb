#include "launch/run/command.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/abi.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Wrapper scripts written for Open MPI and MPICH read the later ones. */
static const char *const rank_variables[] = {"HEARTH_RANK",
                                             "OMPI_COMM_WORLD_RANK",
                                             "OMPI_COMM_WORLD_LOCAL_RANK",
                                             "OMPI_COMM_WORLD_NODE_RANK",
                                             "PMI_RANK",
                                             "MPI_LOCALRANKID"};
static const char *const size_variables[] = {"HEARTH_SIZE", "OMPI_COMM_WORLD_SIZE",
                                             "OMPI_COMM_WORLD_LOCAL_SIZE", "PMI_SIZE",
                                             "MPI_LOCALNRANKS"};
static const char *const thread_variables[] = {"OMP_NUM_THREADS", CHOSEN_THREADS_VARIABLE};
#define CPUS_VARIABLE "HEARTH_CPUS"

/* Takes NAME or NAME=VALUE. Returns the end of the list if there is no such variable. */
static char **find_variable(const struct strings *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    char **item = environment->items;
    while (*item &&
           (**item != *name || strncmp(*item, name, length) != 0 || (*item)[length] != '='))
        item++;
    return item;
}

static void remove_variable(struct strings *environment, const char *name)
{
    for (char **item; *(item = find_variable(environment, name)); environment->count--)
        memmove(item, item + 1, (environment->items + environment->count - item) * sizeof *item);
}

static void set_variable(struct strings *environment, char *variable)
{
    remove_variable(environment, variable);
    strings_append(environment, variable);
}

static void set_own_variable(struct run_command *command, char *variable)
{
    strings_append(&command->owned, variable);
    set_variable(&command->environment, variable);
}

static void set_default_variable(struct strings *environment, char *variable)
{
    if (!*find_variable(environment, variable))
        strings_append(environment, variable);
}

static void make_environment(struct run_command *command, const struct launch_run *run)
{
    struct strings *environment = &command->environment;
    while (environ && environ[environment->count])
        environment->count++;
    environment->items = memory_zeroed(environment->count + 1, sizeof *environment->items);
    for (int i = 0; i < environment->count; i++)
        environment->items[i] = environ[i];
    /* A job that a spawned rank launches has no parent. MPI_Comm_spawn passes no HEARTH_JOB. */
    if (getenv("HEARTH_JOB"))
        remove_variable(environment, "HEARTH_PARENT_PORT");
    for (int i = 0; i < command->program->variables.count; i++)
        set_variable(environment, command->program->variables.items[i]);

    set_own_variable(command, text_format("HEARTH_JOB=%s", run->job_variable));
    for (size_t i = 0; i < LENGTH_OF(size_variables); i++)
        set_own_variable(command, text_format("%s=%d", size_variables[i], run->size));
    for (size_t i = 0; i < LENGTH_OF(rank_variables); i++)
        remove_variable(environment, rank_variables[i]);
    remove_variable(environment, CPUS_VARIABLE);
    const char *threads = *find_variable(environment, thread_variables[0]);
    if (threads && !strchr(threads, '=')[1])
        remove_variable(environment, thread_variables[0]);

    /* What a rank holds in a buffer is lost if another rank's failure ends the job. MPI_Init sees
     * to C's stdout. */
    set_default_variable(environment, "PYTHONUNBUFFERED=1");
    if (run->options->output_files[0])
        set_default_variable(environment, "GFORTRAN_UNBUFFERED_PRECONNECTED=y");
    /* Ranks that share cores switch all the time, and the kernel would update glibc's area for
     * restartable sequences at each switch. A library that needs one registers its own. */
    if (run->size > run->job->header->usable_cpus)
        set_default_variable(environment, "GLIBC_TUNABLES=glibc.pthread.rseq=0");
}

char **command_environment(const struct launch_run *run, int rank)
{
    enum { ADDED = LENGTH_OF(rank_variables) + 4, VARIABLE_BYTES = 48 };
    const struct strings *common = &run->ranks[rank].command->environment;
    size_t text_bytes = ADDED * VARIABLE_BYTES + (run->plan->cpus ? ID_LIST_BYTES : 0);
    char **items = memory_new((common->count + ADDED) * sizeof *items + text_bytes);
    char **next = mempcpy(items, common->items, common->count * sizeof *items);
    char *text = (char *)(next + ADDED);
    for (size_t i = 0; i < LENGTH_OF(rank_variables); i++, text += VARIABLE_BYTES)
        snprintf(*next++ = text, VARIABLE_BYTES, "%s=%d", rank_variables[i], rank);
    for (size_t i = 0; i < LENGTH_OF(thread_variables) && run->plan->default_threads[rank];
         i++, text += VARIABLE_BYTES)
        snprintf(*next++ = text, VARIABLE_BYTES, "%s=%d", thread_variables[i],
                 run->plan->default_threads[rank]);
    if (run->plan->cpus)
        id_set_format(&run->plan->cpus[rank], stpcpy(*next++ = text, CPUS_VARIABLE "="),
                      ID_LIST_BYTES);
    *next = NULL;
    return items;
}

/* What the search for a program has met so far. */
struct command_search {
    const char *name;
    char *path;
    int obstacle; /* an errno value: why a file of that name would not do */
};

static void try_path(struct command_search *search, char *path)
{
    struct stat file;
    if (stat(path, &file) == 0) {
        if (!S_ISDIR(file.st_mode) && access(path, X_OK) == 0) {
            search->path = path;
            return;
        }
        search->obstacle = S_ISDIR(file.st_mode) ? EISDIR : errno;
    }
    free(path);
}

static void try_folder(struct command_search *search, const char *folder, int length)
{
    if (!search->path)
        try_path(search,
                 text_format("%.*s/%s", length ? length : 1, length ? folder : ".", search->name));
}

static void try_folders(struct command_search *search, const char *folders)
{
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        try_folder(search, folders, (int)length);
    }
}

static int find_program(struct run_command *command)
{
    const struct program *program = command->program;
    struct command_search search = {.name = program->arguments.items[0]};
    bool has_folder = strchr(search.name, '/');
    if (!has_folder) {
        const char *path = *find_variable(&command->environment, "PATH");
        try_folders(&search, program->search_path);
        try_folders(&search, path ? path + strlen("PATH=") : "/usr/local/bin:/usr/bin:/bin");
    }
    if (program->directory && *search.name != '/')
        try_folder(&search, program->directory, (int)strlen(program->directory));
    if (has_folder && !search.path)
        try_path(&search, memory_copy_string(search.name));
    else
        try_folder(&search, "", 0);
    command->path = search.path;
    if (search.path)
        return MPI_SUCCESS;
    if (search.obstacle)
        return fail(MPI_ERR_ACCESS, "cannot run '%.200s': %s%s", search.name,
                    strerror(search.obstacle),
                    search.obstacle == EACCES ? "; `chmod +x` makes a file a program" : "");
    return fail(MPI_ERR_NO_SUCH_FILE, "cannot find the program '%.200s'%s; check its name",
                search.name, has_folder ? "" : " on PATH or in the working folder");
}

static int prepare_directory(struct run_command *command)
{
    const char *directory = command->program->directory;
    char *inside = text_format("%s/.", directory);
    char *absolute = *directory && access(inside, X_OK) == 0 ? realpath(directory, NULL) : NULL;
    int failure = *directory ? errno : ENOENT;
    free(inside);
    if (!absolute)
        return fail(MPI_ERR_ARG, "-wdir: cannot enter '%.200s': %s", directory, strerror(failure));
    set_own_variable(command, text_format("PWD=%s", absolute));
    free(absolute);
    return MPI_SUCCESS;
}

/* The rank changes its folder before it runs the file. */
static void make_path_absolute(struct run_command *command)
{
    char *here = *command->path == '/' ? NULL : getcwd(NULL, 0), *relative = command->path;
    if (!here)
        return;
    command->path = text_format("%s/%s", here, relative);
    free(relative);
    free(here);
}

static int choose_abi(struct run_command *command)
{
    /* The program goes by its path here, since it may have been found where a shell would not look.
     */
    const struct strings *arguments = &command->program->arguments;
    char **words = memory_copy(arguments->items, (arguments->count + 1) * sizeof *words);
    words[0] = command->path;
    struct abi_variables variables;
    int error =
        abi_choose(words, command->environment.items, command->program->directory, &variables);
    for (int i = 0; i < variables.count; i++)
        set_own_variable(command, variables.assignments[i]);
    free(words);
    return error;
}

int command_prepare(struct run_command *command, const struct program *program,
                    const struct launch_run *run)
{
    command->program = program;
    make_environment(command, run);
    if (program->directory)
        TRY(prepare_directory(command));
    TRY(find_program(command));
    if (program->directory)
        make_path_absolute(command);
    return choose_abi(command);
}

void command_free(struct run_command *command)
{
    for (int i = 0; i < command->owned.count; i++)
        free(command->owned.items[i]);
    free(command->owned.items);
    free(command->environment.items);
    free(command->path);
}
