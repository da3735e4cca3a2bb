/* The hardware that contains the calling process's CPU binding, under hwloc's names. The first call
 * loads hwloc, which honours HWLOC_SYNTHETIC and HWLOC_XMLFILE. Safe from any thread. */
#ifndef HEARTH_TOPO_HARDWARE_H
#define HEARTH_TOPO_HARDWARE_H

enum { MAX_HARDWARE_LEVELS = 24, HARDWARE_NAME_BYTES = 24 };

struct hardware_level {
    char name[HARDWARE_NAME_BYTES]; /* Machine, Package, NUMANode, L3Cache, Core, PU, ... */
    int object; /* which object of this level contains the binding, or -1 if it spans several */
};

/* Lists the machine's levels, largest objects first, for the binding of this moment. All processes
 * get the same names in the same order. Returns how many: 0 if hwloc cannot read the machine. */
int hardware_levels(struct hardware_level levels[MAX_HARDWARE_LEVELS]);

/* The position in that list of a type, or -1 if the machine has none. Any spelling that hwloc takes
 * will do (numa, socket, l3), with or without "hwloc://" before it. */
int hardware_level_named(const char *type);

#endif
