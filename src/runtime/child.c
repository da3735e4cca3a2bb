#include "runtime/child.h"

#include "base/error.h"
#include "base/fatal_exit.h"
#include "base/memory.h"
#include "base/process_stat.h"
#include "comm/connection.h"
#include "copy/cma.h"
#include "runtime/child_command.h"
#include "runtime/state.h"
#include "topo/id_set.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_NAP_MILLISECONDS = 32 };

struct launcher {
    int pid;
    long long started; /* or -1 if it had ended already */
};

/* Of the jobs that have connected, and that have not been seen to end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct launcher *kept;
static int kept_count, kept_room;
static int parent_pid; /* tells this process from a fork of it */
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

int child_start(int count, const struct child_program *programs, const char *port, int *stand_in)
{
    struct words command = {0}, environment = environment_for(port);
    int error = child_command_build(&command, count, programs);
    int failure = error ? 0 : start_on_all_cpus(command.list, environment.list, stand_in);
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

bool child_has_ended(int stand_in, int *status)
{
    return collect(stand_in, WNOHANG, status);
}

void child_stop(int stand_in)
{
    int status;
    kill(stand_in, SIGTERM);
    collect(stand_in, 0, &status);
}

/* Notes the status of one that has ended. */
static bool has_seen_out(const struct launcher *launcher)
{
    if (!process_has_ended(launcher->pid, launcher->started))
        return false;
    /* A process that adopts orphans, as a container's first does, has got the launcher back. */
    struct process_stat stat;
    if (process_stat_read(launcher->pid, 0, &stat) && stat.started == launcher->started)
        waitpid(launcher->pid, NULL, WNOHANG);
    int status = connections_status_of_launcher(launcher->pid);
    if (status)
        connected_failure = status;
    return true;
}

static void make_room(void)
{
    for (int i = kept_count - 1; i >= 0; i--)
        if (has_seen_out(&kept[i]))
            kept[i] = kept[--kept_count];
    kept_room = 2 * kept_count + 1;
    kept = memory_resize(kept, kept_room, sizeof *kept);
}

void child_keep(int stand_in, int launcher_pid)
{
    struct process_stat stat;
    struct launcher launcher = {launcher_pid,
                                process_stat_read(launcher_pid, 0, &stat) ? stat.started : -1};
    if (!own_job->header->launcher_pid)
        cma_admit(launcher_pid);
    int status;
    if (!collect(stand_in, WNOHANG, &status)) {
        kill(stand_in, SIGKILL);
        collect(stand_in, 0, &status);
    }
    pthread_mutex_lock(&lock);
    if (kept_count == kept_room)
        make_room();
    kept[kept_count++] = launcher;
    parent_pid = getpid();
    pthread_mutex_unlock(&lock);
}

static void see_children_out(int own_status, void *unused)
{
    (void)unused;
    if (runtime_is_open() || fatal_exit_has_begun())
        return;
    fflush(NULL);
    for (int i = 0; i < kept_count; i++)
        for (int naps = 0; !has_seen_out(&kept[i]); naps++)
            poll(NULL, 0, (int)min64(1 + naps / 8, LONGEST_NAP_MILLISECONDS));
    if (connected_failure)
        _exit(own_status ? own_status : connected_failure);
}

/* At exit and not in MPI_Finalize, since a disconnected child may depend on what its parent does
 * after that. A handler that a destructor adds runs after the program's own, which may finalise,
 * and after all other destructors, such as the one that flushes Fortran's units. */
__attribute__((destructor)) static void see_children_out_last(void)
{
    if (kept_count && parent_pid == getpid())
        on_exit(see_children_out, NULL);
}
