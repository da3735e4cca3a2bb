/* Described machines for the placement tests. What a synthetic description cannot say (kinds of
 * core, a cgroup's CPUs, bandwidths) is set through hwloc and replayed from XML, as a recorded
 * machine is. */
#ifndef HEARTH_TESTS_UNIT_LAUNCH_PLANNING_H
#define HEARTH_TESTS_UNIT_LAUNCH_PLANNING_H

#include "base/error.h"
#include "launch/options/options.h"
#include "launch/place/plan.h"

#include "unit.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static inline void use_synthetic(const char *description)
{
    unsetenv("HWLOC_XMLFILE");
    setenv("HWLOC_SYNTHETIC", description, true);
}

static inline void use_recording(const char *description, const char *allowed,
                                 const char *fast_cpus)
{
#if HWLOC_API_VERSION < 0x20400 /* which brought kinds of core */
    (void)description, (void)allowed, (void)fast_cpus;
    skip();
#else
    hwloc_topology_t topology;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_XMLFILE");
    hwloc_topology_init(&topology);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    hwloc_topology_load(topology);
    hwloc_bitmap_list_sscanf(cpus, allowed);
    assert_int_equal(hwloc_topology_allow(topology, cpus, NULL, HWLOC_ALLOW_FLAG_CUSTOM), 0);
    if (fast_cpus) {
        hwloc_cpukinds_register(topology, cpus, 0, 0, NULL, 0);
        hwloc_bitmap_list_sscanf(cpus, fast_cpus);
        hwloc_cpukinds_register(topology, cpus, 1, 0, NULL, 0);
    }
    assert_int_equal(hwloc_topology_export_xml(topology, "machine.xml", 0), 0);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    setenv("HWLOC_XMLFILE", "machine.xml", true);
#endif
}

#endif
