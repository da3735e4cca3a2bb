#include "topo/hwloc_library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define LIBRARY "libhwloc.so.15" /* every hwloc 2 */

enum { BLACKLIST_COMPONENT = 1 }; /* HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST */

struct hwloc_functions hwloc;
static bool is_loaded;

static void load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    is_loaded = library;
#define X(name) is_loaded = is_loaded && (hwloc.name = dlsym(library, "hwloc_" #name));
    HWLOC_FUNCTIONS(X)
#undef X
    if (!is_loaded)
        return;
    hwloc.topology_set_components = dlsym(library, "hwloc_topology_set_components");
    hwloc.memattr_get_value = dlsym(library, "hwloc_memattr_get_value");
    hwloc.cpukinds_get_by_cpuset = dlsym(library, "hwloc_cpukinds_get_by_cpuset");
    hwloc.cpukinds_get_info = dlsym(library, "hwloc_cpukinds_get_info");
}

/* Left to itself, hwloc would pass over a faulty description and read this machine instead. */
static int load_topology(hwloc_topology_t topology)
{
    const char *synthetic = getenv("HWLOC_SYNTHETIC"), *file = getenv("HWLOC_XMLFILE");
    if (synthetic && *synthetic) {
        if (hwloc.topology_set_synthetic(topology, synthetic) || hwloc.topology_load(topology))
            return fail(MPI_ERR_ARG,
                        "HWLOC_SYNTHETIC is '%.200s', which hwloc cannot read; write it like "
                        "'package:2 numa:1 l3:2 core:4 pu:2'",
                        synthetic);
    } else if (file && *file) {
        if (hwloc.topology_set_xml(topology, file) || hwloc.topology_load(topology))
            return fail(MPI_ERR_ARG,
                        "HWLOC_XMLFILE is '%.200s', which hwloc cannot read; make the file with "
                        "`lstopo machine.xml`",
                        file);
    } else {
        /* This component visits every CPU in turn, to learn what Linux has already told. */
        if (hwloc.topology_set_components)
            hwloc.topology_set_components(topology, BLACKLIST_COMPONENT, "x86");
        if (hwloc.topology_load(topology))
            return fail(MPI_ERR_OTHER,
                        "hwloc cannot read this machine; check that /sys is mounted");
    }
    return MPI_SUCCESS;
}

int hwloc_open(hwloc_topology_t *topology)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!is_loaded)
        return fail(MPI_ERR_OTHER, "cannot load " LIBRARY "; install hwloc 2");
    if (hwloc.topology_init(topology))
        return fail(MPI_ERR_NO_MEM, "hwloc is out of memory");
    int error = load_topology(*topology);
    if (error)
        hwloc.topology_destroy(*topology);
    return error;
}

struct id_set hwloc_cpus_of(hwloc_obj_t object)
{
    struct id_set cpus = {0};
    for (int cpu = -1; (cpu = hwloc.bitmap_next(object->cpuset, cpu)) >= 0 && cpu < MAX_IDS;)
        id_set_add(&cpus, cpu);
    return cpus;
}
