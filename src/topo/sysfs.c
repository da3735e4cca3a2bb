#include "topo/sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CPU "system/cpu/cpu%d/"

enum { USUAL_L3_INDEX = 3 };

const char *sysfs_devices = "/sys/devices";

__attribute__((format(printf, 2, 0))) static void make_path(char path[PATH_MAX], const char *format,
                                                            va_list arguments)
{
    int length = snprintf(path, PATH_MAX, "%s/", sysfs_devices);
    vsnprintf(path + length, PATH_MAX - length, format, arguments);
}

bool sysfs_read_list(struct id_set *set, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    make_path(path, format, arguments);
    va_end(arguments);
    return id_set_read_file(set, path);
}

long sysfs_read_number(const char *format, ...)
{
    char path[PATH_MAX], text[24] = "";
    va_list arguments;
    va_start(arguments, format);
    make_path(path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    return length > 0 ? strtol(text, NULL, 10) : -1;
}

/* Caches are listed by level, so the L3 is the fourth, or the third where one below it is absent.
 */
static bool read_l3(int cpu, struct id_set *cpus)
{
    if (sysfs_read_list(cpus, CPU "cache/index%d/shared_cpu_list", cpu, USUAL_L3_INDEX))
        return true;
    return sysfs_read_number(CPU "cache/index%d/level", cpu, USUAL_L3_INDEX - 1) == 3 &&
           sysfs_read_list(cpus, CPU "cache/index%d/shared_cpu_list", cpu, USUAL_L3_INDEX - 1);
}

bool sysfs_read_object(enum level level, int cpu, struct id_set *cpus)
{
    if (level == LEVEL_L3)
        return read_l3(cpu, cpus);
    return sysfs_read_list(cpus, CPU "topology/%s_siblings_list", cpu,
                           level == LEVEL_CORE ? "thread" : "core");
}

int sysfs_current_object(enum level level)
{
    enum { UNREAD = 0, BIAS = 2 };
    static _Atomic int16_t known[2][MAX_IDS];
    int cpu = sched_getcpu();
    if (cpu < 0 || cpu >= MAX_IDS)
        return -1;
    _Atomic int16_t *entry = &known[level == LEVEL_L3][cpu];
    if (atomic_load_explicit(entry, memory_order_relaxed) == UNREAD) {
        struct id_set cpus;
        int lowest = sysfs_read_object(level, cpu, &cpus) ? id_set_next(&cpus, -1) : -1;
        atomic_store_explicit(entry, (int16_t)(lowest + BIAS), memory_order_relaxed);
    }
    return atomic_load_explicit(entry, memory_order_relaxed) - BIAS;
}
