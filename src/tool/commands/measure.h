/* `hearth probe`'s measurements of several CPUs. Each is the best of several tries, since other
 * work only ever makes one worse. */
#ifndef HEARTH_TOOL_COMMANDS_MEASURE_H
#define HEARTH_TOOL_COMMANDS_MEASURE_H

#include "topo/id_set.h"

/* Nanoseconds for a store on one CPU to be seen on the other: half a cache line's round trip. */
double measure_latency(int cpu, int other_cpu);

/* The same with compare-and-swap. That takes one transfer, where a store and a load take two. */
double measure_handover(int cpu, int other_cpu);

/* How fast these CPUs together read a node's memory, in 10^9 bytes a second. Returns an error
 * class. */
int measure_bandwidth(const struct id_set *cpus, int node, double *gigabytes_per_second);

/* How long the first of these CPUs waits for a load from a node's memory. Returns an error class.
 */
int measure_memory_latency(const struct id_set *cpus, int node, double *nanoseconds);

#endif
