/* hwloc reads dozens of files for each CPU, which on a large machine takes many times as long as
 * all the rest of a small job. This reads one for each L3, and a few for each package. */
#include "topo/machine.h"

#include "topo/sysfs.h"

#include <stdlib.h>

/* An object goes by its lowest CPU, which is also hwloc's order. */
static void label(struct machine *machine, enum level level, const struct id_set *cpus)
{
    int lowest = id_set_next(cpus, -1);
    for (int i = 0; i < machine->thread_count; i++)
        if (id_set_has(cpus, machine->threads[i].cpu))
            machine->threads[i].object[level] = lowest;
}

static void read_level(struct machine *machine, enum level level)
{
    struct id_set cpus;
    for (int i = 0; i < machine->thread_count; i++) {
        if (machine->threads[i].object[level] >= 0)
            continue;
        if (!sysfs_read_object(level, machine->threads[i].cpu, &cpus))
            return;
        label(machine, level, &cpus);
    }
}

static struct id_set moved_to(const struct id_set *cpus, int lowest)
{
    struct id_set moved = {0};
    int step = lowest - id_set_next(cpus, -1);
    FOR_EACH_ID (cpu, cpus)
        if (cpu + step < MAX_IDS)
            id_set_add(&moved, cpu + step);
    return moved;
}

/* Nearly always a package's cores are numbered alike, such as c and c + 64. That is taken to hold
 * if copies of the first core cover the package exactly, and the last copy is a real core. */
static bool tile_with_cores(const struct id_set *package, int core_of[MAX_IDS])
{
    struct id_set first, last, copy = {0}, left = *package;
    if (!sysfs_read_object(LEVEL_CORE, id_set_next(package, -1), &first))
        return false;
    FOR_EACH_ID (lowest, &left) {
        copy = moved_to(&first, lowest);
        if (!id_set_includes(&left, &copy))
            return false;
        id_set_subtract(&left, &copy);
        FOR_EACH_ID (cpu, &copy)
            core_of[cpu] = lowest;
    }
    return sysfs_read_object(LEVEL_CORE, id_set_next(&copy, -1), &last) &&
           id_set_equals(&last, &copy);
}

static void read_packages(struct machine *machine)
{
    struct id_set package;
    int core_of[MAX_IDS];
    struct hwthread *end = machine->threads + machine->thread_count;
    for (struct hwthread *first = machine->threads; first < end; first++) {
        if (first->object[LEVEL_PACKAGE] >= 0)
            continue;
        if (!sysfs_read_object(LEVEL_PACKAGE, first->cpu, &package))
            return;
        label(machine, LEVEL_PACKAGE, &package);
        if (tile_with_cores(&package, core_of))
            for (struct hwthread *thread = first; thread < end; thread++)
                if (id_set_has(&package, thread->cpu))
                    thread->object[LEVEL_CORE] = core_of[thread->cpu];
    }
}

#ifdef __x86_64__
enum { HAS_CAPACITIES = false };
#else
enum { HAS_CAPACITIES = true };
#endif

static int capacity_of(const struct hwthread *thread)
{
    return (int)sysfs_read_number("system/cpu/cpu%d/cpu_capacity", thread->cpu);
}

/* Intel's kinds of core have a list each. On ARM, the first and the last CPU differ if any do. */
static void read_speeds(struct machine *machine)
{
    struct id_set fast;
    struct hwthread *first = machine->threads, *last = first + machine->thread_count - 1;
    if (sysfs_read_list(&fast, "cpu_core/cpus")) {
        for (struct hwthread *thread = first; thread <= last; thread++)
            thread->speed = id_set_has(&fast, thread->cpu);
    } else if (HAS_CAPACITIES && capacity_of(first) != capacity_of(last)) {
        for (struct hwthread *thread = first; thread <= last; thread++)
            thread->speed = capacity_of(thread);
    }
}

struct order {
    enum level outer, inner; /* of NUMA nodes and L3s */
    int lowest_of_node[MAX_IDS + 1];
};

static int position(const struct order *order, const struct hwthread *thread, enum level level)
{
    return level == LEVEL_NUMA ? order->lowest_of_node[thread->object[level] + 1]
                               : thread->object[level];
}

static int by_topology(const void *left, const void *right, void *argument)
{
    const struct order *order = argument;
    const enum level levels[] = {LEVEL_PACKAGE, order->outer, order->inner, LEVEL_CORE,
                                 LEVEL_HWTHREAD};
    int difference = 0;
    for (size_t i = 0; i < LENGTH_OF(levels) && !difference; i++)
        difference = position(order, left, levels[i]) - position(order, right, levels[i]);
    return difference;
}

static void sort_threads(struct machine *machine)
{
    bool l3_is_wider = machine_count(machine, LEVEL_L3) < machine_count(machine, LEVEL_NUMA);
    struct order order = {.outer = l3_is_wider ? LEVEL_L3 : LEVEL_NUMA,
                          .inner = l3_is_wider ? LEVEL_NUMA : LEVEL_L3};
    for (int i = machine->thread_count; i-- > 0;)
        order.lowest_of_node[machine->threads[i].object[LEVEL_NUMA] + 1] = machine->threads[i].cpu;
    qsort_r(machine->threads, machine->thread_count, sizeof *machine->threads, by_topology, &order);
}

bool machine_read_if_uniform(struct machine *machine)
{
    struct id_set l3;
    if (machine->node_count != 1 || !sysfs_read_object(LEVEL_L3, machine->threads->cpu, &l3) ||
        !id_set_includes(&l3, &machine->usable))
        return false;
    label(machine, LEVEL_L3, &l3);
    label(machine, LEVEL_PACKAGE, &l3);
    for (int i = 0; i < machine->thread_count; i++) {
        struct hwthread *thread = &machine->threads[i];
        thread->object[LEVEL_CORE] = thread->object[LEVEL_HWTHREAD] = thread->cpu;
    }
    return true;
}

void machine_read_outline(struct machine *machine)
{
    read_packages(machine);
    read_level(machine, LEVEL_CORE);
    read_level(machine, LEVEL_L3);
    if (machine->node_count == 1)
        read_speeds(machine);
    for (int i = 0; i < machine->thread_count; i++) {
        struct hwthread *thread = &machine->threads[i];
        thread->object[LEVEL_HWTHREAD] = thread->cpu;
        if (thread->object[LEVEL_CORE] < 0)
            thread->object[LEVEL_CORE] = thread->cpu;
    }
    sort_threads(machine);
}
