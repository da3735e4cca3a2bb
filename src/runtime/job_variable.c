#include "runtime/job_variable.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/process_stat.h"
#include "shm/door.h"
#include "shm/job_file.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FORK_SAFE_MUTEX(lock);

/* Returns the pid that has claimed the rank, or 0. Missing fields read as 0. */
static int parse(const char *text, struct job_variable *variable)
{
    char *end;
    variable->id = strtoull(text, &end, 16);
    variable->fd = *end == ':' ? (int)strtol(end + 1, &end, 10) : 0;
    variable->clock_origin = *end == ':' ? strtoll(end + 1, &end, 10) : 0;
    return *end == ':' ? (int)strtol(end + 1, NULL, 10) : 0;
}

bool job_variable_read(struct job_variable *variable)
{
    const char *text = getenv("HEARTH_JOB");
    if (!text || !*text)
        return false;
    /* A rank that replaces itself by exec keeps its pid, and is the rank's next program. */
    int holder = parse(text, variable);
    return !holder || holder == getpid();
}

void job_variable_claim(const struct job_variable *variable)
{
    /* Replacing a variable leaves the list where it is, for threads that are reading it. */
    static char text[96];
    snprintf(text, sizeof text, "HEARTH_JOB=%" PRIx64 ":%d:%" PRId64 ":%d", variable->id,
             variable->fd, variable->clock_origin, getpid());
    putenv(text);
}

struct job_search {
    int supervisor; /* or 0 if it is not known */
    struct door_answer *answer;
};

static bool ask_door(uint64_t id, void *argument)
{
    struct job_search *search = argument;
    int file;
    struct door_answer *answer =
        door_ask(id, search->supervisor, (struct door_request){.wish = DOOR_IDENTIFY}, &file);
    if (answer && answer->decision != DOOR_STRANGER)
        search->answer = answer;
    else
        free(answer);
    return search->answer != NULL;
}

/* The nearest among the ancestors, or 0. Its parent is the launcher, which made the job. */
static int find_supervisor(int *launcher)
{
    /* In a pid namespace, /proc may count otherwise than getpid does. */
    char self[16] = "";
    int pid = readlink("/proc/self", self, sizeof self - 1) > 0 ? (int)strtol(self, NULL, 10) : 0;
    for (struct process_stat stat; pid > 0 && process_stat_read(pid, 0, &stat); pid = stat.parent)
        if (strcmp(stat.name, SUPERVISOR_NAME) == 0) {
            *launcher = stat.parent;
            return pid;
        }
    return 0;
}

/* Those that the wrapper has set itself stand. */
static void set_variables(char *variables)
{
    for (char *name = variables, *value; *name && (value = strchr(name, '='));) {
        *value++ = '\0';
        setenv(name, value, false);
        name = value + strlen(value) + 1;
    }
}

static int ask_launcher(void)
{
    int launcher = 0;
    struct job_search search = {find_supervisor(&launcher), NULL};
    if (search.supervisor && !door_visit_those_of(launcher, ask_door, &search))
        return fail(MPI_ERR_OTHER,
                    "mpiexec (process %d) started this process, but a wrapper has cleared the "
                    "environment and hides mpiexec; pass the HEARTH_ variables on, or set "
                    "HEARTH_JOB to nothing for a job of one rank",
                    launcher);
    /* A pid namespace hides the ancestors, but may have let the job's file in. */
    if (!search.supervisor && !job_file_visit_own(ask_door, &search))
        return MPI_SUCCESS;
    int error = MPI_SUCCESS;
    if (search.answer->decision == DOOR_GRANTED)
        set_variables(search.answer->text);
    else if (search.answer->decision == DOOR_REFUSED)
        error = fail(MPI_ERR_OTHER, "%s", search.answer->text);
    free(search.answer);
    return error;
}

/* To empty HEARTH_JOB, or to remove it alone, is to ask for a job of one's own. */
static bool is_cleared(void)
{
    struct job_variable variable;
    return !getenv("HEARTH_RANK") && (!getenv("HEARTH_JOB") || job_variable_read(&variable));
}

int job_variable_recover(void)
{
    static bool is_settled;
    pthread_mutex_lock(&lock);
    int error = !is_settled && is_cleared() ? ask_launcher() : MPI_SUCCESS;
    is_settled = !error;
    pthread_mutex_unlock(&lock);
    return error;
}
