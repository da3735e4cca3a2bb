#include "topo/machine.h"

#include "base/error.h"
#include "base/memory.h"
#include "topo/hwloc_library.h"

#include <string.h>

/* Guesses for when the firmware gives no distances, on the scale that it would use. */
enum { SAME_NODE = 10, SAME_PACKAGE = 12, OTHER_PACKAGE = 20 };

static int ancestor_index(hwloc_obj_t object, hwloc_obj_type_t type)
{
    while (object && object->type != type)
        object = object->parent;
    return object ? (int)object->logical_index : -1;
}

/* The first node that hangs from the nearest ancestor: ordinary memory, where there are kinds. */
static int home_node(hwloc_obj_t object)
{
    while (object && !object->memory_first_child)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    return object && object->os_index < MAX_IDS ? (int)object->os_index : -1;
}

static int speed_of(hwloc_topology_t topology, hwloc_obj_t thread)
{
    if (!hwloc.cpukinds_get_by_cpuset)
        return 0;
    int kind = hwloc.cpukinds_get_by_cpuset(topology, thread->cpuset, 0), speed = 0;
    if (kind >= 0)
        hwloc.cpukinds_get_info(topology, kind, NULL, &speed, NULL, NULL, 0);
    return (int)max64(speed, 0);
}

static struct hwthread describe_thread(hwloc_topology_t topology, hwloc_obj_t thread)
{
    int index = (int)thread->logical_index;
    bool has_cores = hwloc.get_type_depth(topology, HWLOC_OBJ_CORE) >= 0;
    return (struct hwthread){
        .cpu = (int)thread->os_index,
        .object = {index, has_cores ? ancestor_index(thread, HWLOC_OBJ_CORE) : index,
                   ancestor_index(thread, HWLOC_OBJ_L2CACHE),
                   ancestor_index(thread, HWLOC_OBJ_L3CACHE), home_node(thread),
                   ancestor_index(thread, HWLOC_OBJ_PACKAGE)},
        .speed = speed_of(topology, thread),
    };
}

static int read_threads(hwloc_topology_t topology, struct machine *machine)
{
    int depth = hwloc.get_type_depth(topology, HWLOC_OBJ_PU);
    int count = (int)hwloc.get_nbobjs_by_depth(topology, depth);
    machine->threads = memory_zeroed(count, sizeof *machine->threads);
    for (int i = 0; i < count; i++) {
        hwloc_obj_t thread = hwloc.get_obj_by_depth(topology, depth, i);
        if (thread->os_index >= MAX_IDS || i >= MAX_IDS)
            return fail(MPI_ERR_OTHER, "the machine has a CPU numbered %u; placement knows 0 to %d",
                        thread->os_index, MAX_IDS - 1);
        machine->threads[machine->thread_count++] = describe_thread(topology, thread);
        id_set_add(&machine->usable, (int)thread->os_index);
    }
    return MPI_SUCCESS;
}

static int distance(struct hwloc_distances_s *measured, hwloc_obj_t from, hwloc_obj_t to)
{
    hwloc_uint64_t there, back;
    if (measured && hwloc_distances_obj_pair_values(measured, from, to, &there, &back) == 0)
        return (int)there;
    if (from == to)
        return SAME_NODE;
    return ancestor_index(from, HWLOC_OBJ_PACKAGE) == ancestor_index(to, HWLOC_OBJ_PACKAGE)
               ? SAME_PACKAGE
               : OTHER_PACKAGE;
}

/* A Xeon Phi's firmware gives no figures, but hwloc knows its fast memory by name. */
static int64_t bandwidth_of(hwloc_topology_t topology, hwloc_obj_t node)
{
    enum { BANDWIDTH = 2, BY_CPUS = 1 }; /* HWLOC_MEMATTR_ID_, HWLOC_LOCATION_TYPE_CPUSET */
    struct hwloc_initiator from = {BY_CPUS, node->cpuset};
    hwloc_uint64_t value;
    if (hwloc.memattr_get_value &&
        hwloc.memattr_get_value(topology, BANDWIDTH, node, &from, 0, &value) == 0)
        return (int64_t)value;
    return node->subtype && (!strcmp(node->subtype, "MCDRAM") || !strcmp(node->subtype, "HBM"));
}

static int read_nodes(hwloc_topology_t topology, struct machine *machine)
{
    enum { DEPTH = HWLOC_TYPE_DEPTH_NUMANODE };
    int count = (int)hwloc.get_nbobjs_by_depth(topology, DEPTH);
    hwloc_obj_t first = hwloc.get_obj_by_depth(topology, DEPTH, 0);
    for (hwloc_obj_t node = first; node; node = node->next_cousin)
        if (node->os_index >= MAX_IDS)
            return fail(MPI_ERR_OTHER,
                        "the machine has a node numbered %u; placement knows 0 to %d",
                        node->os_index, MAX_IDS - 1);
    struct hwloc_distances_s *measured = NULL;
    hwloc.distances_get_by_depth(topology, DEPTH, &(unsigned){1}, &measured,
                                 HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    struct id_set homes = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    machine->nodes = memory_zeroed(count, sizeof *machine->nodes);
    for (hwloc_obj_t node = first; node; node = node->next_cousin) {
        int *distances = memory_zeroed(count, sizeof *distances);
        for (hwloc_obj_t other = first; other; other = other->next_cousin)
            distances[other->logical_index] = distance(measured, node, other);
        int id = (int)node->os_index;
        machine->nodes[machine->node_count++] =
            (struct numa_node){.id = id,
                               .has_cpus = id_set_has(&homes, id),
                               .near_cpus = hwloc_cpus_of(node),
                               .bytes = (int64_t)node->attr->numanode.local_memory,
                               .bandwidth = bandwidth_of(topology, node),
                               .distances = distances};
    }
    if (measured)
        hwloc.distances_release(topology, measured);
    return MPI_SUCCESS;
}

int machine_read(struct machine *machine)
{
    hwloc_topology_t topology;
    TRY(hwloc_open(&topology));
    *machine = (struct machine){.is_simulated = !hwloc.topology_is_thissystem(topology)};
    int error = read_threads(topology, machine);
    if (!error)
        error = read_nodes(topology, machine);
    hwloc.topology_destroy(topology);
    if (!machine->is_simulated) {
        machine_read_homes(machine); /* hwloc leaves out the nodes without usable memory */
        struct id_set inherited = machine_inherited_cpus();
        id_set_intersect(&machine->usable, &inherited);
    }
    if (!error && !id_set_count(&machine->usable))
        error = fail(MPI_ERR_OTHER, "hwloc knows none of the CPUs that this process may use; "
                                    "check the HWLOC_ variables");
    if (error)
        machine_free(machine);
    return error;
}
