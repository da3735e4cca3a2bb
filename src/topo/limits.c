#include "topo/limits.h"

#include "base/compiler.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"
#define UNLIMITED INT64_MAX

enum { TEXT_BYTES = 4 * KIB, MOST_CPUS = 8192 };

static bool read_text(const char *folder, const char *name, char text[TEXT_BYTES])
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, TEXT_BYTES - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The number that follows `key` in a file, or -1. */
static int64_t read_number(const char *folder, const char *name, const char *key)
{
    char text[TEXT_BYTES], *end;
    const char *found = read_text(folder, name, text) ? strstr(text, key) : NULL;
    if (!found)
        return -1;
    int64_t number = strtoll(found + strlen(key), &end, 10);
    return end == found + strlen(key) ? -1 : number;
}

static bool lists(const char *controllers, const char *wanted)
{
    size_t length = strlen(wanted);
    for (const char *at = controllers; (at = strstr(at, wanted)); at += length)
        if ((at == controllers || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* The folder of the caller's cgroup for a controller: version 1's if it is there, or version 2's.
 */
static bool find_cgroup(const char *controller, char folder[PATH_MAX], bool *is_version_1)
{
    char text[TEXT_BYTES], *rest = text;
    *folder = '\0';
    *is_version_1 = false;
    if (!read_text("/proc/self", "cgroup", text))
        return false;
    while (rest && !*is_version_1) {
        char *path = strsep(&rest, "\n");
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        *is_version_1 = lists(controllers, controller);
        if (*is_version_1 || !*controllers)
            snprintf(folder, PATH_MAX, CGROUPS "%s%s%s", *is_version_1 ? "/" : "",
                     *is_version_1 ? controller : "", strcmp(path, "/") != 0 ? path : "");
    }
    return *folder;
}

/* The least that `measure` gives for the caller's cgroup and those above it. */
static int64_t tightest(const char *controller, int64_t (*measure)(const char *, bool))
{
    char folder[PATH_MAX];
    bool is_version_1;
    int64_t least = UNLIMITED;
    if (find_cgroup(controller, folder, &is_version_1))
        for (; strlen(folder) >= strlen(CGROUPS) + is_version_1; *strrchr(folder, '/') = '\0')
            least = min64(least, measure(folder, is_version_1));
    return least;
}

static int64_t cpu_quota(const char *folder, bool is_version_1)
{
    int64_t quota = read_number(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", "");
    if (quota <= 0)
        return UNLIMITED;
    int64_t period = is_version_1 ? read_number(folder, "cpu.cfs_period_us", "")
                                  : read_number(folder, "cpu.max", " ");
    return period > 0 ? (quota + period - 1) / period : UNLIMITED;
}

/* Cached file pages count as used, but the kernel drops them before it kills. */
static int64_t memory_headroom(const char *folder, bool is_version_1)
{
    int64_t limit = read_number(folder, is_version_1 ? "memory.limit_in_bytes" : "memory.max", "");
    if (limit < 0 || limit > UNLIMITED / 2)
        return UNLIMITED;
    int64_t used =
        read_number(folder, is_version_1 ? "memory.usage_in_bytes" : "memory.current", "");
    int64_t cached =
        read_number(folder, "memory.stat", is_version_1 ? "total_active_file" : "\nactive_file") +
        read_number(folder, "memory.stat",
                    is_version_1 ? "total_inactive_file" : "\ninactive_file");
    return max64(0, limit - used + cached);
}

int limits_usable_cpus(void)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    int64_t cpus = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)max64(1, min64(cpus, tightest("cpu", cpu_quota)));
}

int64_t limits_free_memory(void)
{
    int64_t available = read_number("/proc", "meminfo", "MemAvailable:");
    int64_t swap = max64(0, read_number("/proc", "meminfo", "SwapFree:"));
    return min64(available < 0 ? UNLIMITED : (available + swap) * KIB,
                 tightest("memory", memory_headroom));
}
