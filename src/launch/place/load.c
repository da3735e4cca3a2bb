#include "launch/place/load.h"

/* A core's threads are neighbours in the table. */
static void add_to_core(struct load *load, const struct machine *machine, int row)
{
    const struct hwthread *threads = machine->threads;
    int core = threads[row].object[LEVEL_CORE], after = load->on_cpu[threads[row].cpu] + 1;
    while (row > 0 && threads[row - 1].object[LEVEL_CORE] == core)
        row--;
    for (; row < machine->thread_count && threads[row].object[LEVEL_CORE] == core; row++)
        load->on_cpu[threads[row].cpu] = (uint8_t)max64(after, load->on_cpu[threads[row].cpu]);
}

void load_add(struct load *load, const struct machine *machine, const struct id_set *cpus,
              int threads)
{
    for (int level = 0; level < MOST_LOAD && threads > 0; level++)
        for (int row = 0; row < machine->thread_count && threads > 0; row++) {
            int cpu = machine->threads[row].cpu;
            if (load->on_cpu[cpu] == level && id_set_has(cpus, cpu)) {
                add_to_core(load, machine, row);
                threads--;
            }
        }
}

struct id_set load_cpus_up_to(const struct load *load, const struct machine *machine, int most)
{
    struct id_set cpus = {0};
    FOR_EACH_ID (cpu, &machine->usable)
        if (load->on_cpu[cpu] <= most)
            id_set_add(&cpus, cpu);
    return cpus;
}
