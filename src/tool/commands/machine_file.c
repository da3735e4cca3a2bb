#include "tool/commands/machine_file.h"

#include "base/error.h"
#include "copy/profile.h"
#include "tool/commands/measure.h"
#include "tool/commands/measure_core.h"

#include <stdio.h>

#define MEASURED "measured"
#define REPORTED "from the kernel"

/* The simulator's limits. */
enum { MOST_IN_FLIGHT = 64, MOST_L3S = 64 };

/* The first usable CPU, and one at each distance from it, or -1. */
struct partners {
    int first, same_l3, same_package, other_package;
};

struct latencies {
    double same_l3, same_package, other_package;
};

static void print_figure(const char *name, double value, const char *source)
{
    int width = printf("%s = %.*f", name, value == (int64_t)value || value >= 100 ? 0 : 2, value);
    printf("%*s # %s\n", (int)max64(0, 29 - width), "", source);
}

static int object_of(const struct machine *machine, int cpu, enum level level)
{
    for (int i = 0; i < machine->thread_count; i++)
        if (machine->threads[i].cpu == cpu)
            return machine->threads[i].object[level];
    return -1;
}

static bool share(const struct machine *machine, int cpu, int other, enum level level)
{
    return object_of(machine, cpu, level) == object_of(machine, other, level);
}

static struct partners find_partners(const struct machine *machine)
{
    struct partners found = {id_set_next(&machine->usable, -1), -1, -1, -1};
    FOR_EACH_ID (cpu, &machine->usable)
        if (!share(machine, found.first, cpu, LEVEL_PACKAGE))
            found.other_package = cpu;
        else if (!share(machine, found.first, cpu, LEVEL_L3))
            found.same_package = cpu;
        else if (!share(machine, found.first, cpu, LEVEL_CORE))
            found.same_l3 = cpu;
    return found;
}

/* A distance that the machine lacks gets the figure of the next nearer one. */
static struct latencies measure_distances(struct partners cpus, const struct core_figures *core)
{
    struct latencies found;
    found.same_l3 =
        cpus.same_l3 < 0 ? 2 * core->l3_latency : measure_handover(cpus.first, cpus.same_l3);
    found.same_package =
        cpus.same_package < 0 ? found.same_l3 : measure_handover(cpus.first, cpus.same_package);
    double far = cpus.other_package < 0 ? 0 : measure_handover(cpus.first, cpus.other_package);
    found.other_package = far > found.same_package ? far : found.same_package;
    return found;
}

static int count_of(const struct machine *machine, enum level level)
{
    return (int)max64(1, machine_count(machine, level));
}

static void print_shape(const struct machine *machine, bool has_l3_per_core)
{
    int cores = count_of(machine, LEVEL_CORE), packages = count_of(machine, LEVEL_PACKAGE);
    int l3s = (int)max64(packages, has_l3_per_core ? cores : count_of(machine, LEVEL_L3));
    const char *source = has_l3_per_core ? "the cores are too far apart to share an L3" : REPORTED;
    int nodes_each = (int)max64(1, count_of(machine, LEVEL_NUMA) / packages);
    int l3s_each = l3s / packages, cores_each = cores / l3s;
    int threads_each = id_set_count(&machine->usable) / cores;
    print_figure("packages", packages, REPORTED);
    print_figure("nodes_per_package", nodes_each, REPORTED);
    print_figure("l3s_per_package", l3s_each, source);
    print_figure("cores_per_l3", cores_each, source);
    print_figure("threads_per_core", threads_each, REPORTED);
    print_figure("l2_kib", (double)copy_profile()->l2_bytes / KIB, REPORTED);
    print_figure("l3_kib", (double)copy_profile()->l3_bytes / KIB, REPORTED);
}

static void print_distances(struct partners cpus, struct latencies latencies, bool has_l3_per_core)
{
    print_figure("same_l3_ns", latencies.same_l3, cpus.same_l3 < 0 ? "unused" : MEASURED);
    print_figure("same_package_ns", latencies.same_package,
                 cpus.same_package < 0 && !has_l3_per_core ? "unused" : MEASURED);
    print_figure("other_package_ns", latencies.other_package,
                 cpus.other_package < 0 ? "unused" : MEASURED);
}

static void print_core(const struct core_figures *core)
{
    int64_t in_flight = (int64_t)(core->memory_latency * core->memory_rate / CACHE_LINE + 0.5);
    print_figure("clock_ghz", 1 / core->cycle, MEASURED);
    print_figure("l3_hit_ns", core->l3_latency, MEASURED);
    print_figure("memory_ns", core->memory_latency, MEASURED);
    print_figure("misses_in_flight", (double)max64(1, min64(in_flight, MOST_IN_FLIGHT)),
                 "one core's rate from memory, times the latency");
    print_figure("copy_gb_per_s", core->copy_rate, MEASURED);
    print_figure("core_gb_per_s", core->l3_rate, MEASURED);
    print_figure("string_slowdown", (double)max64(1, (int64_t)(core->string_slowdown + 0.5)),
                 MEASURED);
    print_figure("atomic_ns", core->atomic, MEASURED);
    print_figure("pause_ns", core->pause, MEASURED);
    print_figure("clock_read_ns", core->clock_read, MEASURED);
    print_figure("system_call_ns", core->system_call, MEASURED);
    print_figure("page_fault_ns", core->page_fault, MEASURED);
    print_figure("cma_page_ns", core->cma_page >= 1 ? core->cma_page : 100,
                 core->cma_page >= 1 ? MEASURED : "guess");
    print_figure("wake_call_ns", 2000, "guess");
    print_figure("wake_delay_ns", 10000, "guess");
}

/* How fast the cores that share an object with `cpu` read a node. */
static int measure_readers(const struct machine *machine, int cpu, enum level level, int node,
                           double *rate)
{
    struct id_set one = {0};
    id_set_add(&one, cpu);
    struct id_set readers = machine_widen(machine, level, &one);
    return measure_bandwidth(&readers, node, rate);
}

static int print_links(const struct machine *machine, struct partners cpus)
{
    int node = (int)max64(0, object_of(machine, cpus.first, LEVEL_NUMA));
    double into_l3, from_node, across;
    TRY(measure_readers(machine, cpus.first, LEVEL_L3, node, &into_l3));
    TRY(measure_readers(machine, cpus.first, LEVEL_NUMA, node, &from_node));
    if (cpus.other_package >= 0)
        TRY(measure_readers(machine, cpus.other_package, LEVEL_PACKAGE, node, &across));
    print_figure("l3_in_gb_per_s", into_l3, "at least: what its cores read from memory");
    print_figure("l3_out_gb_per_s", into_l3, "guess");
    print_figure("node_gb_per_s", from_node, "at least: what its cores read");
    print_figure("package_link_gb_per_s", cpus.other_package < 0 ? from_node : across,
                 cpus.other_package < 0 ? "unused" : "at least: what the other package reads");
    return MPI_SUCCESS;
}

int machine_file_print(const struct machine *machine)
{
    struct partners cpus = find_partners(machine);
    struct core_figures core;
    TRY(measure_core(cpus.first, &core));
    struct latencies latencies = measure_distances(cpus, &core);
    /* A hypervisor may show one L3 to cores that it runs far apart. */
    bool has_l3_per_core = cpus.same_l3 >= 0 && copy_profile()->is_virtual &&
                           4 * latencies.same_l3 > 3 * core.memory_latency &&
                           count_of(machine, LEVEL_CORE) <= MOST_L3S;
    puts("# From `hearth probe --machine-file`. docs/simulator.md explains the figures.");
    print_shape(machine, has_l3_per_core);
    print_distances(cpus, latencies, has_l3_per_core);
    print_core(&core);
    return print_links(machine, cpus);
}
