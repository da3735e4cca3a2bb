/* hwloc, loaded on first use: linking it would add to the start of every rank and every launcher.
 * Call it as hwloc.topology_init(...). The inline helpers of hwloc.h would need it linked. */
#ifndef HEARTH_TOPO_HWLOC_LIBRARY_H
#define HEARTH_TOPO_HWLOC_LIBRARY_H

#include "topo/id_set.h"

#include <hwloc.h>

#define HWLOC_FUNCTIONS(X)                                                                         \
    X(topology_init)                                                                               \
    X(topology_set_synthetic)                                                                      \
    X(topology_set_xml)                                                                            \
    X(topology_load)                                                                               \
    X(topology_destroy)                                                                            \
    X(topology_is_thissystem)                                                                      \
    X(topology_get_depth)                                                                          \
    X(get_type_depth)                                                                              \
    X(get_obj_by_depth)                                                                            \
    X(get_nbobjs_by_depth)                                                                         \
    X(obj_type_string)                                                                             \
    X(type_sscanf_as_depth)                                                                        \
    X(bitmap_next)                                                                                 \
    X(distances_get_by_depth)                                                                      \
    X(distances_release)

/* struct hwloc_location, as far as it is used. */
struct hwloc_initiator {
    int type;
    hwloc_cpuset_t cpus;
};

struct hwloc_functions {
#define X(name) __typeof__(hwloc_##name) *(name);
    HWLOC_FUNCTIONS(X)
#undef X
    /* These are NULL in a library that is too old, and its header lacks them: 2.1 to 2.4. */
    int (*topology_set_components)(hwloc_topology_t, unsigned long flags, const char *name);
    int (*memattr_get_value)(hwloc_topology_t, unsigned attribute, hwloc_obj_t node,
                             struct hwloc_initiator *, unsigned long flags, hwloc_uint64_t *value);
    int (*cpukinds_get_by_cpuset)(hwloc_topology_t, hwloc_const_bitmap_t, unsigned long flags);
    int (*cpukinds_get_info)(hwloc_topology_t, unsigned kind, hwloc_bitmap_t, int *efficiency,
                             unsigned *info_count, struct hwloc_info_s **, unsigned long flags);
};

/* Filled by the first hwloc_open. */
extern struct hwloc_functions hwloc;

/* Reads this machine, or the one that HWLOC_SYNTHETIC or HWLOC_XMLFILE describes. Returns an error
 * class. The caller ends with hwloc.topology_destroy. */
int hwloc_open(hwloc_topology_t *topology);

struct id_set hwloc_cpus_of(hwloc_obj_t object);

#endif
