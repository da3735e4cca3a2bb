#include "launch/run/descendants.h"

#include "base/compiler.h"
#include "base/memory.h"
#include "base/process_stat.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct process {
    pid_t pid, parent;
};

static bool read_process(const char *entry, struct process *process)
{
    struct process_stat stat;
    pid_t pid = (pid_t)strtol(entry, NULL, 10);
    if (pid <= 0 || !process_stat_read(pid, 0, &stat))
        return false;
    *process = (struct process){pid, stat.parent};
    return true;
}

static struct process *list_processes(int *count)
{
    struct process *all = memory_new(sizeof *all);
    DIR *proc = opendir("/proc");
    *count = 0;
    for (const struct dirent *entry; proc && (entry = readdir(proc));)
        if (read_process(entry->d_name, &all[*count]))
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

int descendants_signal(int signal)
{
    int count, reached = 0;
    pid_t *pids = descendants_list(&count);
    for (int i = 0; i < count; i++)
        reached += kill(pids[i], signal) == 0;
    free(pids);
    return reached;
}
