#include "launch/run/descendants.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
    pid_t pid, parent;
};

/* The file starts "PID (NAME) STATE PARENT", and a name may hold anything. */
static bool read_process(DIR *proc, const char *entry, struct process *process)
{
    char path[sizeof(struct dirent) + sizeof "/stat"], text[128] = "";
    process->pid = (pid_t)strtol(entry, NULL, 10);
    snprintf(path, sizeof path, "%s/stat", entry);
    int fd = process->pid > 0 ? openat(dirfd(proc), path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    const char *name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    if (!name_end || strlen(name_end) <= strlen(") S "))
        return false;
    process->parent = (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
    return true;
}

static struct process *list_processes(int *count)
{
    struct process *all = memory_new(sizeof *all);
    DIR *proc = opendir("/proc");
    *count = 0;
    for (const struct dirent *entry; proc && (entry = readdir(proc));)
        if (read_process(proc, entry->d_name, &all[*count]))
            all = memory_resize(all, ++*count + 1, sizeof *all);
    if (proc)
        closedir(proc);
    return all;
}

static int by_parent(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    return a->parent != b->parent ? a->parent - b->parent : a->pid - b->pid;
}

static int first_child(const struct process *all, int count, pid_t parent)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (all[middle].parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pid_t *descendants_list(int *count)
{
    int total;
    struct process *all = list_processes(&total);
    pid_t *found = memory_zeroed(total, sizeof *found);
    qsort(all, total, sizeof *all, by_parent);
    *count = 0;
    for (int visited = -1; visited < *count; visited++) {
        pid_t parent = visited < 0 ? getpid() : found[visited];
        for (int i = first_child(all, total, parent);
             i < total && all[i].parent == parent && *count < total; i++)
            found[(*count)++] = all[i].pid;
    }
    free(all);
    return found;
}

static bool has_name(pid_t pid, const char *name)
{
    char path[32], text[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    return length == (ssize_t)strlen(name) + 1 && strncmp(text, name, length - 1) == 0;
}

bool descendants_include(const char *name)
{
    int count;
    pid_t *pids = descendants_list(&count);
    bool found = false;
    for (int i = 0; i < count && !found; i++)
        found = has_name(pids[i], name);
    free(pids);
    return found;
}

int descendants_signal(int signal)
{
    int count, reached = 0;
    pid_t *pids = descendants_list(&count);
    for (int i = 0; i < count; i++)
        reached += kill(pids[i], signal) == 0;
    free(pids);
    return reached;
}
