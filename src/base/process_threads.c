#include "base/process_threads.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <dirent.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct path {
    char text[64];
};

/* With 0 for `task`, a file of the process. */
static struct path path_of(int pid, int task, const char *file)
{
    struct path path;
    int length = pid ? sprintf(path.text, "/proc/%d/", pid) : sprintf(path.text, "/proc/self/");
    if (task)
        length += sprintf(path.text + length, "task/%d/", task);
    snprintf(path.text + length, sizeof path.text - length, "%s", file);
    return path;
}

/* A file's whole text, from malloc, or NULL. */
static char *read_text(struct path path)
{
    FILE *file = fopen(path.text, "re");
    char *text = NULL;
    if (file && getdelim(&text, &(size_t){0}, '\0', file) <= 0) {
        free(text);
        text = NULL;
    }
    if (file)
        fclose(file);
    return text;
}

/* The last word of a status file's line, whose `label` starts with a newline. */
static uint64_t last_number(const char *status, const char *label, int base)
{
    const char *line = status ? strstr(status, label) : NULL;
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return tab ? strtoull(tab, NULL, base) : 0;
}

/* NSpid has a number for each nested namespace. A kernel built without those leaves it out. */
static int inner_id(const char *status)
{
    uint64_t id = last_number(status, "\nNSpid:", 10);
    return (int)(id ? id : last_number(status, "\nPid:", 10));
}

static uint64_t namespace_of(int pid)
{
    struct stat link;
    return stat(path_of(pid, 0, "ns/pid").text, &link) == 0 ? link.st_ino : 0;
}

uint64_t process_own_namespace(void)
{
    return namespace_of(0);
}

/* Not so after `unshare --pid` without a new mount. */
static bool proc_shows_own_namespace(void)
{
    char *status = read_text(path_of(0, 0, "status"));
    const char *ids = status ? strstr(status, "\nNSpid:\t") : NULL;
    bool shows = status && (!ids || ids[strspn(ids + 8, "0123456789") + 8] == '\n');
    free(status);
    return shows;
}

static bool knows_itself_as(int pid, int inner_pid)
{
    char *status = read_text(path_of(pid, 0, "status"));
    bool does = inner_id(status) == inner_pid;
    free(status);
    return does;
}

/* The next entry whose name is a number, or 0. */
static int next_number(DIR *folder)
{
    for (struct dirent *entry; (entry = readdir(folder));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            return number;
    }
    return 0;
}

int process_find(uint64_t pid_namespace, int inner_pid)
{
    if (!pid_namespace)
        return -1;
    if (pid_namespace == namespace_of(0) && proc_shows_own_namespace())
        return inner_pid;
    DIR *processes = opendir("/proc");
    if (!processes)
        return -1;
    int pid;
    while ((pid = next_number(processes)))
        if (namespace_of(pid) == pid_namespace && knows_itself_as(pid, inner_pid))
            break;
    closedir(processes);
    return pid ? pid : -1;
}

static bool is_in_private_memory(int pid, int task, uint64_t address)
{
    char *maps = read_text(path_of(pid, task, "maps")), *rest = maps;
    bool is_private = false;
    /* A line starts "FROM-TO rwxp". */
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        uint64_t from = strtoull(line, &line, 16), to = strtoull(line + 1, &line, 16);
        if (from <= address && address < to)
            is_private = line[strlen(" rwx")] == 'p';
    }
    free(maps);
    return is_private;
}

/* The file has the number of the call that the thread is blocked in, and then its arguments. */
static bool waits_for_sibling(int pid, int task)
{
    enum { NUMBER, ADDRESS, OPERATION, VALUE, TIMEOUT, THREAD_WORDS };
    char *text = read_text(path_of(pid, task, "syscall")), *at = text;
    uint64_t words[THREAD_WORDS] = {0};
    for (int i = 0; text && i < THREAD_WORDS; i++)
        words[i] = strtoull(at, &at, 0);
    free(text);
    int command = (int)words[OPERATION] & FUTEX_CMD_MASK;
    return words[NUMBER] == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           !words[TIMEOUT] &&
           (words[OPERATION] & FUTEX_PRIVATE_FLAG ||
            is_in_private_memory(pid, task, words[ADDRESS]));
}

/* A handler of one of these may be there to wake a thread. Those of the others end the program. */
static bool catches_notifications(const char *status)
{
    const int signals[] = {SIGALRM, SIGUSR1, SIGUSR2, SIGIO, SIGCHLD};
    uint64_t notifications = ~UINT64_C(0) << (SIGRTMIN - 1);
    for (size_t i = 0; i < LENGTH_OF(signals); i++)
        notifications |= UINT64_C(1) << (signals[i] - 1);
    return last_number(status, "\nSigCgt:", 16) & notifications;
}

static bool view_thread(int pid, int task, struct thread_view *thread)
{
    bool is_waiting = waits_for_sibling(pid, task); /* before its switches are counted */
    char *status = read_text(path_of(pid, task, "status"));
    bool is_read = status && sscanf(status, "Name: %31[^\n]", thread->name) == 1;
    const char *state = is_read ? strstr(status, "\nState:\t") : NULL;
    if (state) {
        thread->id = inner_id(status);
        thread->state = state[strlen("\nState:\t")];
        thread->is_parked = is_waiting && thread->state == 'S' && !catches_notifications(status);
        thread->switches = last_number(status, "\nvoluntary_ctxt_switches:", 10) +
                           last_number(status, "\nnonvoluntary_ctxt_switches:", 10);
    }
    free(status);
    return state;
}

struct thread_view *process_list_threads(int pid, int *count)
{
    DIR *tasks = opendir(path_of(pid, 0, "task").text);
    if (!tasks)
        return NULL;
    struct thread_view *threads = NULL;
    *count = 0;
    for (int task, room = 0; (task = next_number(tasks));) {
        if (*count == room)
            threads = memory_resize(threads, room = 2 * room + 1, sizeof *threads);
        if (!view_thread(pid, task, &threads[*count])) {
            free(threads);
            threads = NULL;
            break;
        }
        *count += threads[*count].state != 'Z';
    }
    closedir(tasks);
    return threads;
}
