/* The machine as a flat table: each hardware thread, and the objects that it lies in.
 *
 *     cpu   core  l2  l3  numa  package
 *      0     0     0   0    0      0        Rows are in the order of the topology, so
 *      8     0     0   0    0      0        neighbours in the table are neighbours in
 *      1     1     1   0    0      0        the hardware.
 */
#ifndef HEARTH_TOPO_MACHINE_H
#define HEARTH_TOPO_MACHINE_H

#include "topo/id_set.h"

enum level { LEVEL_HWTHREAD, LEVEL_CORE, LEVEL_L2, LEVEL_L3, LEVEL_NUMA, LEVEL_PACKAGE, LEVELS };

/* As users write them: "core", "l3cache". */
extern const char *const level_names[LEVELS];

struct hwthread {
    int cpu;            /* the OS's number */
    int object[LEVELS]; /* hwloc's logical index, but the OS's number for a node; -1 if none */
    int speed;          /* higher on a performance core than on an efficiency core */
};

struct numa_node {
    int id;
    bool has_cpus;
    struct id_set near_cpus; /* those that it is local to; only hwloc tells */
    int64_t bytes;           /* 0 if unknown */
    int64_t bandwidth;       /* from those CPUs; only the order means anything; 0 if unknown */
    int *distances;          /* to each of machine.nodes; only their order means anything */
};

struct machine {
    bool is_simulated; /* so nothing can be bound to it */
    int thread_count, node_count;
    struct hwthread *threads;
    struct numa_node *nodes; /* those that the process may take memory from */
    struct id_set usable;    /* the CPUs that it may run on */
};

/* Asks hwloc, which takes milliseconds. Returns an error class. */
int machine_read(struct machine *machine);

/* Asks the kernel for the NUMA nodes alone, which takes microseconds. Threads are in the order of
 * their numbers, and every other object is -1. */
void machine_read_nodes(struct machine *machine);

/* After that, adds cores, L3s and packages, and sorts the threads. That takes tens of microseconds,
 * and the objects' numbers only tell them apart. Speeds are read on a machine of one node alone. */
void machine_read_outline(struct machine *machine);
/* Instead, if one node and one L3 hold all usable CPUs: notes that, takes each CPU for a core, and
 * returns true. It reads a single file. */
bool machine_read_if_uniform(struct machine *machine);

/* Asks the kernel for the node of each thread, even one that has no memory to give. */
void machine_read_homes(struct machine *machine);

void machine_free(struct machine *machine);

/* Whether HWLOC_SYNTHETIC or HWLOC_XMLFILE stands in for this machine. */
bool machine_is_described(void);

/* The calling thread's affinity mask. */
struct id_set machine_inherited_cpus(void);

struct id_set machine_node_ids(const struct machine *machine);
/* The objects of a level that have any of these CPUs. */
struct id_set machine_objects_of(const struct machine *machine, enum level level,
                                 const struct id_set *cpus);
/* The usable CPUs in one object. */
struct id_set machine_cpus_of(const struct machine *machine, enum level level, int object);
/* The usable CPUs of every object of a level that has any of `cpus`, and those themselves. */
struct id_set machine_widen(const struct machine *machine, enum level level,
                            const struct id_set *cpus);
/* The usable CPUs of efficiency cores: the slowest kind, on a machine with several. */
struct id_set machine_slow_cpus(const struct machine *machine);
/* How many objects of a level have usable CPUs. */
int machine_count(const struct machine *machine, enum level level);

#endif
