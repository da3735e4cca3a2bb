#include "topo/machine.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

const char *const level_names[LEVELS] = {"hwthread", "core", "l2cache",
                                         "l3cache",  "numa", "package"};

void machine_free(struct machine *machine)
{
    for (int i = 0; i < machine->node_count; i++)
        free(machine->nodes[i].distances);
    free(machine->nodes);
    free(machine->threads);
    *machine = (struct machine){0};
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool machine_is_described(void)
{
    return is_set("HWLOC_SYNTHETIC") || is_set("HWLOC_XMLFILE");
}

struct id_set machine_inherited_cpus(void)
{
    struct id_set cpus = {0};
    if (sched_getaffinity(0, sizeof cpus, (cpu_set_t *)&cpus) != 0)
        for (int cpu = (int)min64(sysconf(_SC_NPROCESSORS_ONLN), MAX_IDS); cpu-- > 0;)
            id_set_add(&cpus, cpu);
    return cpus;
}

struct id_set machine_node_ids(const struct machine *machine)
{
    struct id_set ids = {0};
    for (int i = 0; i < machine->node_count; i++)
        id_set_add(&ids, machine->nodes[i].id);
    return ids;
}

struct id_set machine_objects_of(const struct machine *machine, enum level level,
                                 const struct id_set *cpus)
{
    struct id_set objects = {0};
    for (int i = 0; i < machine->thread_count; i++) {
        const struct hwthread *thread = &machine->threads[i];
        if (id_set_has(cpus, thread->cpu) && thread->object[level] >= 0)
            id_set_add(&objects, thread->object[level]);
    }
    return objects;
}

struct id_set machine_cpus_of(const struct machine *machine, enum level level, int object)
{
    struct id_set cpus = {0};
    for (int i = 0; i < machine->thread_count; i++)
        if (machine->threads[i].object[level] == object)
            id_set_add(&cpus, machine->threads[i].cpu);
    id_set_intersect(&cpus, &machine->usable);
    return cpus;
}

struct id_set machine_widen(const struct machine *machine, enum level level,
                            const struct id_set *cpus)
{
    struct id_set objects = machine_objects_of(machine, level, cpus), wider = *cpus;
    for (int i = 0; i < machine->thread_count; i++)
        if (id_set_has(&objects, machine->threads[i].object[level]))
            id_set_add(&wider, machine->threads[i].cpu);
    id_set_intersect(&wider, &machine->usable);
    return wider;
}

struct id_set machine_slow_cpus(const struct machine *machine)
{
    struct id_set cpus = {0};
    int64_t slowest = INT64_MAX, fastest = INT64_MIN;
    for (int i = 0; i < machine->thread_count; i++) {
        slowest = min64(slowest, machine->threads[i].speed);
        fastest = max64(fastest, machine->threads[i].speed);
    }
    for (int i = 0; i < machine->thread_count && slowest < fastest; i++)
        if (machine->threads[i].speed == slowest)
            id_set_add(&cpus, machine->threads[i].cpu);
    id_set_intersect(&cpus, &machine->usable);
    return cpus;
}

int machine_count(const struct machine *machine, enum level level)
{
    struct id_set objects = machine_objects_of(machine, level, &machine->usable);
    return id_set_count(&objects);
}
