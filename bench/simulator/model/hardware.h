/* The figures of a simulated machine, as its file gives them. docs/simulator.md explains each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Virtual time, in picoseconds. */
typedef int64_t ticks;

#define NANOSECONDS(count) ((ticks)(count)*1000)
#define MICROSECONDS(count) (NANOSECONDS(count) * 1000)
#define MILLISECONDS(count) (MICROSECONDS(count) * 1000)

enum { LINE_BYTES = 64, PAGE_LINES = 64, PAGE_BYTES = LINE_BYTES * PAGE_LINES };
enum { MOST_L3S = 64, MOST_NODES = 64, MOST_CPUS = 1024, MOST_IN_FLIGHT = 64 };

struct hardware {
    int64_t packages, nodes_per_package, l3s_per_package, cores_per_l3, threads_per_core;
    int64_t l2_kib, l3_kib, misses_in_flight, string_slowdown;
    ticks cycle;
    /* Latencies of a line. */
    ticks l3_hit, same_l3, same_package, other_package, memory;
    /* Rates, as the time that one line takes. */
    ticks copy, core_port, l3_in, l3_out, node, package_link;
    /* Instructions and the kernel. */
    ticks atomic, pause, clock_read, system_call, page_fault, cma_page, wake_call, wake_delay;
};

enum { COMPLAINT_BYTES = 256 };

/* Reads lines of "name = number # source". On failure, says what is wrong and where. */
bool hardware_read(struct hardware *hardware, FILE *file, char complaint[COMPLAINT_BYTES]);

/* The value of HWLOC_SYNTHETIC. It numbers CPUs in order, so a core's threads are neighbours. */
void hardware_describe(const struct hardware *hardware, char *text, size_t room);

static inline int hardware_cores(const struct hardware *hardware)
{
    return (int)(hardware->packages * hardware->l3s_per_package * hardware->cores_per_l3);
}

static inline int hardware_cpus(const struct hardware *hardware)
{
    return hardware_cores(hardware) * (int)hardware->threads_per_core;
}

static inline int hardware_nodes(const struct hardware *hardware)
{
    return (int)(hardware->packages * hardware->nodes_per_package);
}

static inline ticks later(ticks one, ticks other)
{
    return one > other ? one : other;
}
