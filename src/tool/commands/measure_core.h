/* What one core can do, for a machine file. Each figure is the best of several tries. */
#ifndef HEARTH_TOOL_COMMANDS_MEASURE_CORE_H
#define HEARTH_TOOL_COMMANDS_MEASURE_CORE_H

#include <stddef.h>

/* Times are in nanoseconds, and rates in 10^9 bytes a second. */
struct core_figures {
    double cycle, atomic, pause, clock_read, system_call, page_fault;
    double cma_page; /* beyond the copy itself; 0 if the kernel refuses */
    double l3_latency, memory_latency;
    double copy_rate, l3_rate, memory_rate;
    double string_slowdown;
};

/* Binds the caller to the CPU. Returns an error class. */
int measure_core(int cpu, struct core_figures *figures);

/* Nanoseconds for a load that depends on the last, in random order over this memory. */
double measure_load_latency(void *start, size_t bytes);

#endif
