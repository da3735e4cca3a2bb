#include "runtime/profile_threads.h"

#include "base/memory.h"
#include "base/process_stat.h"
#include "runtime/profile_store.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 4096 };

static int thread_count;

/* The file starts with the time on a CPU and the time in its queue. Not every kernel has it. */
static void read_times(int id, int64_t *ran, int64_t *queued)
{
    char path[64], text[80] = "", *end;
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", id);
    FILE *file = fopen(path, "re");
    if (file && fgets(text, sizeof text, file)) {
        *ran = strtoll(text, &end, 10);
        *queued = strtoll(end, NULL, 10);
    }
    if (file)
        fclose(file);
}

static struct profile_thread *find_thread(int id, const struct process_stat *stat)
{
    uint64_t key = (uint64_t)stat->started << 32 | id;
    const struct store_entry *entry = store_find(&thread_count, key);
    if (entry || thread_count == MOST_THREADS)
        return entry ? entry->record : NULL;
    struct profile_thread *thread = store_allocate(sizeof *thread, true);
    if (thread) {
        thread->id = id;
        thread_count++;
        store_add(&thread_count, key, thread, 0);
    }
    return thread;
}

static struct profile_stay *find_stay(const struct profile_thread *thread, int cpu)
{
    const struct store_entry *entry = store_find(thread, cpu);
    struct profile_stay *stay = entry ? entry->record : store_allocate(sizeof *stay, true);
    if (stay && !entry) {
        stay->thread = thread->record.self;
        stay->cpu = cpu;
        store_publish(PROFILE_STAYS, &stay->record);
        store_add(thread, cpu, stay, 0);
    }
    return stay;
}

static void look_at_thread(int id, bool counts)
{
    struct process_stat stat;
    struct profile_thread *thread = process_stat_read(id, 0, &stat) ? find_thread(id, &stat) : NULL;
    if (!thread || stat.cpu < 0 || stat.cpu >= MAX_IDS)
        return;
    snprintf(thread->name, sizeof thread->name, "%.15s", stat.name);
    int64_t ran = thread->ran, queued = thread->queued;
    read_times(id, &thread->ran, &thread->queued);
    struct profile_stay *stay = counts ? find_stay(thread, stat.cpu) : NULL;
    if (stay) {
        tally_add(&stay->ran, thread->ran - ran);
        tally_add(&stay->queued, thread->queued - queued);
    }
}

void threads_look(bool counts)
{
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            look_at_thread((int)strtol(entry->d_name, NULL, 10), counts);
    if (threads)
        closedir(threads);
}

static bool is_for_openmp(const char *variable)
{
    return !strncmp(variable, "OMP_", 4) || !strncmp(variable, "GOMP_", 5) ||
           !strncmp(variable, "KMP_", 4);
}

shared_address threads_keep_variables(void)
{
    char *all = NULL;
    size_t bytes = 0;
    for (char **variable = environ; variable && *variable; variable++)
        if (is_for_openmp(*variable)) {
            size_t more = strlen(*variable) + 1;
            all = memory_resize(all, bytes + more, 1);
            memcpy(all + bytes, *variable, more);
            bytes += more;
        }
    shared_address kept = all ? store_text(all, bytes) : 0;
    free(all);
    return kept;
}
