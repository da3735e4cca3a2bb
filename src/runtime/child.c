#include "runtime/child.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/connection.h"
#include "copy/cma.h"
#include "runtime/child_command.h"
#include "runtime/state.h"
#include "topo/id_set.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The launchers of jobs that have connected, and that nobody has waited for yet. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int *kept, kept_count;
static int keeper_pid; /* tells this process from a fork of it */
static int connected_failure;

static bool describes_this_job(const char *variable)
{
    static const char names[][24] = {
        "HEARTH_JOB=", "HEARTH_RANK=", "HEARTH_SIZE=", "HEARTH_PARENT_PORT="};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (!strncmp(variable, names[i], strlen(names[i])))
            return true;
    return false;
}

static struct words environment_for(const char *port)
{
    struct words variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (!describes_this_job(*variable))
            words_add(&variables, "%s", *variable);
    words_add(&variables, "HEARTH_PARENT_PORT=%s", port);
    return variables;
}

/* Returns 0 or an errno value. */
static int start_process(char **command, char **environment, int *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn(pid, command[0], &files, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* A child inherits the CPUs of the thread that starts it, and should have the whole job's. */
static int start_on_all_cpus(char **command, char **environment, int *pid)
{
    struct id_set own, all;
    int launcher = own_job->header->launcher_pid;
    bool is_widened = launcher && sched_getaffinity(0, sizeof own, (cpu_set_t *)&own) == 0 &&
                      sched_getaffinity(launcher, sizeof all, (cpu_set_t *)&all) == 0 &&
                      sched_setaffinity(0, sizeof all, (cpu_set_t *)&all) == 0;
    int failure = start_process(command, environment, pid);
    if (is_widened)
        sched_setaffinity(0, sizeof own, (cpu_set_t *)&own);
    return failure;
}

int child_start(int count, const struct program *programs, const char *port, int *launcher_pid)
{
    struct words command = {0}, environment = environment_for(port);
    cma_admit_children();
    int error = child_command_build(&command, count, programs);
    int failure = error ? 0 : start_on_all_cpus(command.list, environment.list, launcher_pid);
    if (failure)
        error = fail(MPI_ERR_SPAWN, "cannot run %s: %s%s", command.list[0], strerror(failure),
                     error_remedy(failure));
    words_free(&command);
    words_free(&environment);
    return error;
}

static bool collect(int pid, int options, int *status)
{
    int how = 0, result;
    do
        result = waitpid(pid, &how, options);
    while (result < 0 && errno == EINTR);
    *status = WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
    return result != 0;
}

bool child_has_ended(int launcher_pid, int *status)
{
    return collect(launcher_pid, WNOHANG, status);
}

void child_stop(int launcher_pid)
{
    int status;
    kill(launcher_pid, SIGTERM);
    collect(launcher_pid, 0, &status);
}

static void collect_kept(int options)
{
    for (int i = kept_count - 1; i >= 0; i--) {
        int status;
        if (!collect(kept[i], options, &status))
            continue;
        if (status && connections_include_launcher(kept[i]))
            connected_failure = status;
        kept[i] = kept[--kept_count];
    }
}

void child_keep(int launcher_pid)
{
    pthread_mutex_lock(&lock);
    collect_kept(WNOHANG);
    kept = memory_resize(kept, kept_count + 1, sizeof *kept);
    kept[kept_count++] = launcher_pid;
    keeper_pid = getpid();
    pthread_mutex_unlock(&lock);
}

/* At exit and not in MPI_Finalize, since a disconnected child may depend on what its parent does
 * after that. A destructor runs after the program's exit handlers, which may finalise. */
__attribute__((destructor)) static void see_children_out(void)
{
    if (!kept_count || keeper_pid != getpid() || runtime_is_open())
        return;
    fflush(NULL);
    collect_kept(0);
    if (connected_failure)
        _exit(connected_failure);
}
