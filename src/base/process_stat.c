#include "base/process_stat.h"

#include "base/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields are counted from 1, as in proc(5). */
enum { FIELD_NAME = 2, FIELD_PARENT = 4, FIELD_THREADS = 20, FIELD_STARTED = 22, FIELD_CPU = 39 };

static long long number_in_field(const char *name_end, int wanted)
{
    const char *field = name_end;
    for (int number = FIELD_NAME; field && number < wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoll(field, NULL, 10) : -1;
}

bool process_stat_read(int pid, int thread_id, struct process_stat *stat)
{
    char path[64], text[KIB] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, thread_id ? thread_id : pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* It starts "PID (NAME) STATE PARENT", and a name may hold anything. */
    const char *name = read(fd, text, sizeof text - 1) > 0 ? strchr(text, '(') : NULL;
    close(fd);
    const char *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end || strlen(name_end) <= strlen(") S "))
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(name_end - name - 1), name + 1);
    stat->state = name_end[2];
    stat->parent = (int)number_in_field(name_end, FIELD_PARENT);
    stat->thread_count = (int)number_in_field(name_end, FIELD_THREADS);
    stat->cpu = (int)number_in_field(name_end, FIELD_CPU);
    stat->started = number_in_field(name_end, FIELD_STARTED);
    return true;
}

bool process_has_ended(int pid, long long started)
{
    struct process_stat stat;
    errno = 0;
    if (!process_stat_read(pid, 0, &stat))
        return errno == ENOENT || errno == ESRCH;
    /* A process whose main thread has left looks dead too, but still has other threads. */
    return (stat.state == 'Z' && stat.thread_count <= 1) || (started && stat.started != started);
}
