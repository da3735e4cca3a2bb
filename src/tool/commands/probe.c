#include "tool/commands/commands.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/status.h"
#include "tool/commands/machine_file.h"
#include "tool/commands/measure.h"
#include "topo/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A table for more would not fit a screen, so a larger machine is sampled. */
enum { MOST_CORES_SHOWN = 32 };

enum probe_form { FORM_TABLES, FORM_CSV, FORM_MACHINE_FILE };

/* One CPU of each core, or of evenly spaced ones if there are more than `most`. */
static struct id_set sample_cores(const struct machine *machine, const struct id_set *within,
                                  int most)
{
    struct id_set cores = machine_objects_of(machine, LEVEL_CORE, within), sample = {0};
    int step = (id_set_count(&cores) + most - 1) / most, position = 0;
    FOR_EACH_ID (core, &cores) {
        struct id_set cpus = machine_cpus_of(machine, LEVEL_CORE, core);
        if (position++ % step == 0)
            id_set_add(&sample, id_set_next(&cpus, -1));
    }
    return sample;
}

static void write_heading(const char *title, const struct id_set *columns)
{
    printf("%s\n%5s", title, "");
    FOR_EACH_ID (id, columns)
        printf("%6d", id);
    putchar('\n');
}

/* A pair is measured once, for the cell above the diagonal. */
static void probe_latency(const struct id_set *cpus, bool as_csv)
{
    int count = id_set_count(cpus), cell = 0;
    double *times = memory_zeroed((size_t)count * count, sizeof *times);
    if (!as_csv)
        write_heading("Latency from CPU to CPU, in nanoseconds", cpus);
    FOR_EACH_ID (from, cpus) {
        if (!as_csv)
            printf("%5d", from);
        FOR_EACH_ID (to, cpus) {
            if (from != to)
                times[cell] = from < to ? measure_latency(from, to)
                                        : times[cell % count * count + cell / count];
            if (as_csv && from != to)
                printf("latency_ns,%d,%d,%.1f\n", from, to, times[cell]);
            else if (!as_csv)
                from == to ? printf("%6s", "-") : printf("%6.0f", times[cell]);
            cell++;
        }
        if (!as_csv)
            putchar('\n');
        fflush(stdout);
    }
    free(times);
}

static const struct node_table {
    const char *title, *csv_name;
    int decimals;
    int (*measure)(const struct id_set *cpus, int node, double *figure);
} node_tables[] = {
    {"\nBandwidth of a node's cores (rows) reading a node's memory (columns), in GB/s",
     "bandwidth_gb_per_s", 1, measure_bandwidth},
    {"\nLatency of a node's first core (rows) reading a node's memory (columns), in nanoseconds",
     "memory_latency_ns", 0, measure_memory_latency},
};

static int probe_nodes(const struct machine *machine, const struct node_table *table, bool as_csv)
{
    struct id_set homes = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    struct id_set nodes = machine_node_ids(machine);
    if (!as_csv)
        write_heading(table->title, &nodes);
    FOR_EACH_ID (home, &homes) {
        struct id_set cpus = machine_cpus_of(machine, LEVEL_NUMA, home);
        struct id_set readers = sample_cores(machine, &cpus, MAX_IDS);
        if (!as_csv)
            printf("%5d", home);
        FOR_EACH_ID (node, &nodes) {
            double figure;
            TRY(table->measure(&readers, node, &figure));
            if (as_csv)
                printf("%s,%d,%d,%.1f\n", table->csv_name, home, node, figure);
            else
                printf("%6.*f", table->decimals, figure);
            fflush(stdout);
        }
        if (!as_csv)
            putchar('\n');
    }
    return MPI_SUCCESS;
}

static int probe(struct machine *machine, const char *cpu_list, enum probe_form form)
{
    bool as_csv = form == FORM_CSV;
    TRY(hearth_read_machine(machine));
    if (machine->is_simulated)
        return fail(
            MPI_ERR_ARG,
            "a simulated machine cannot be measured; unset HWLOC_SYNTHETIC and HWLOC_XMLFILE");
    struct id_set cpus =
        sample_cores(machine, &machine->usable, as_csv ? MAX_IDS : MOST_CORES_SHOWN);
    if (cpu_list) {
        if (!id_set_parse(&cpus, cpu_list) || !id_set_includes(&machine->usable, &cpus))
            return fail(MPI_ERR_ARG, "--cpu-set is '%.80s'; give a list of CPUs from %s", cpu_list,
                        ID_LIST(&machine->usable));
        machine->usable = cpus;
    }
    if (form == FORM_MACHINE_FILE)
        return machine_file_print(machine);
    if (as_csv)
        puts("measure,from,to,value");
    probe_latency(&cpus, as_csv);
    if (!cpu_list && id_set_count(&cpus) < machine_count(machine, LEVEL_CORE))
        puts("These are a sample of the cores; --cpu-set chooses others, and --csv measures all.");
    for (size_t i = 0; i < LENGTH_OF(node_tables); i++)
        TRY(probe_nodes(machine, &node_tables[i], as_csv));
    return MPI_SUCCESS;
}

int hearth_probe(char **words)
{
    const char *cpu_list = NULL;
    enum probe_form form = FORM_TABLES;
    while (*words) {
        const char *value = hearth_take_option(&words, "--cpu-set");
        const char *word = value ? NULL : *words++;
        if (value)
            cpu_list = value;
        else if (strcmp(word, "--csv") == 0 && form != FORM_MACHINE_FILE)
            form = FORM_CSV;
        else if (strcmp(word, "--machine-file") == 0 && form != FORM_CSV)
            form = FORM_MACHINE_FILE;
        else
            return hearth_refuse("probe", word);
    }
    struct machine machine = {0};
    int error = probe(&machine, cpu_list, form);
    machine_free(&machine);
    return error ? status_after_error(error) : status_after_printing();
}
