#include "runtime/environment.h"

#include "runtime/job_variable.h"
#include "runtime/state.h"
#include "shm/job.h"

#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>
#include <unistd.h>

static const struct {
    int level;
    char name[24];
} thread_levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

const char *thread_level_name(int level)
{
    size_t i = 0;
    while (i + 1 < LENGTH_OF(thread_levels) && thread_levels[i].level < level)
        i++;
    return thread_levels[i].name;
}

int thread_level_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(thread_levels); i++)
        if (!strcasecmp(name, thread_levels[i].name))
            return thread_levels[i].level;
    return -1;
}

/* Cuts the value to what a program can read back. */
static void set_cut(struct info *info, const char *key, const char *value)
{
    char cut[MPI_MAX_INFO_VAL];
    snprintf(cut, sizeof cut, "%.*s", (int)sizeof cut - 1, value);
    info_set(info, key, cut);
}

static void describe_given_command(struct info *info, int argc, char *const *argv)
{
    char arguments[MPI_MAX_INFO_VAL] = "";
    size_t used = 0;
    for (int i = 1; i < argc && argv[i] && used < sizeof arguments; i++)
        used +=
            snprintf(arguments + used, sizeof arguments - used, "%s%s", i > 1 ? " " : "", argv[i]);
    set_cut(info, "command", argv[0]);
    if (*arguments)
        info_set(info, "argv", arguments);
}

static void describe_own_command(struct info *info)
{
    char words[PATH_MAX + MPI_MAX_INFO_VAL] = ""; /* each ends in a zero byte */
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, words, sizeof words - 1);
    close(fd);
    ssize_t first_argument = (ssize_t)strlen(words) + 1;
    for (ssize_t i = first_argument; i < length - 1; i++)
        if (!words[i])
            words[i] = ' ';
    describe_given_command(info, first_argument < length ? 2 : 1,
                           (char *[]){words, words + first_argument});
}

static void describe_job(struct info *info)
{
    job_variable_recover(); /* MPI_Init reports a failure */
    const char *size = getenv("HEARTH_SIZE"), *handler = getenv("HEARTH_INITIAL_ERRHANDLER");
    char number[16];
    snprintf(number, sizeof number, "%d", own_job ? own_job->header->size : 1);
    set_cut(info, "maxprocs", size && !own_job ? size : number);
    set_cut(info, "mpi_initial_errhandler", handler ? handler : "mpi_errors_are_fatal");
    info_set(info, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
}

void environment_describe(struct info *info, int argc, char *const *argv)
{
    if (argc > 0 && argv[0])
        describe_given_command(info, argc, argv);
    else
        describe_own_command(info);
    describe_job(info);
    struct utsname machine;
    if (uname(&machine) == 0) {
        info_set(info, "host", machine.nodename);
        info_set(info, "arch", machine.machine);
    }
    char folder[PATH_MAX];
    if (getcwd(folder, sizeof folder))
        set_cut(info, "wdir", folder);
}

void environment_update(struct info *info)
{
    if (info_count(info) == 0)
        environment_describe(info, 0, NULL);
    if (runtime_world_is_initialized() && !info_get(info, "thread_level"))
        info_set(info, "thread_level", thread_level_name(runtime_world_thread_level()));
}
