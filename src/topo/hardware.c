#include "topo/hardware.h"

#include "base/settings.h"
#include "topo/hwloc_library.h"
#include "topo/machine.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define URI_SCHEME "hwloc://"

/* Written once, by list_levels. */
static hwloc_topology_t topology;
static int depths[MAX_HARDWARE_LEVELS];
static int level_count;

static pthread_once_t listed = PTHREAD_ONCE_INIT;

static void add_level(int depth)
{
    if (level_count < MAX_HARDWARE_LEVELS)
        depths[level_count++] = depth;
}

/* hwloc keeps NUMA nodes outside its tree of levels: they come after the level they hang from. */
static void list_levels(void)
{
    if (hwloc_open(&topology) != 0)
        return;
    hwloc_obj_t holder = hwloc.get_obj_by_depth(topology, HWLOC_TYPE_DEPTH_NUMANODE, 0);
    while (holder->depth < 0)
        holder = holder->parent;
    for (int depth = 0; depth < hwloc.topology_get_depth(topology); depth++) {
        add_level(depth);
        if (depth == holder->depth)
            add_level(HWLOC_TYPE_DEPTH_NUMANODE);
    }
}

/* On a simulated machine, the binding that mpiexec planned stands in for the real one. */
static struct id_set current_binding(void)
{
    struct id_set binding, all = hwloc_cpus_of(hwloc.get_obj_by_depth(topology, 0, 0));
    if (hwloc.topology_is_thissystem(topology) || !settings.cpus ||
        !id_set_parse(&binding, settings.cpus))
        binding = machine_inherited_cpus();
    id_set_intersect(&binding, &all);
    return id_set_count(&binding) ? binding : all;
}

/* NUMA nodes can overlap, so this takes the smallest object that will do. */
static int containing_object(int depth, const struct id_set *binding)
{
    int best = -1, best_size = MAX_IDS + 1;
    for (hwloc_obj_t object = hwloc.get_obj_by_depth(topology, depth, 0); object;
         object = object->next_cousin) {
        struct id_set cpus = hwloc_cpus_of(object);
        if (id_set_includes(&cpus, binding) && id_set_count(&cpus) < best_size) {
            best = (int)object->logical_index;
            best_size = id_set_count(&cpus);
        }
    }
    return best;
}

static void name_level(int depth, char name[HARDWARE_NAME_BYTES])
{
    hwloc_obj_t first = hwloc.get_obj_by_depth(topology, depth, 0);
    if (first->type == HWLOC_OBJ_GROUP)
        snprintf(name, HARDWARE_NAME_BYTES, "Group%u", first->attr->group.depth);
    else
        snprintf(name, HARDWARE_NAME_BYTES, "%s", hwloc.obj_type_string(first->type));
}

int hardware_levels(struct hardware_level levels[MAX_HARDWARE_LEVELS])
{
    pthread_once(&listed, list_levels);
    if (!level_count)
        return 0;
    struct id_set binding = current_binding();
    for (int i = 0; i < level_count; i++) {
        name_level(depths[i], levels[i].name);
        levels[i].object = containing_object(depths[i], &binding);
    }
    return level_count;
}

int hardware_level_named(const char *type)
{
    pthread_once(&listed, list_levels);
    if (strncasecmp(type, URI_SCHEME, strlen(URI_SCHEME)) == 0)
        type += strlen(URI_SCHEME);
    if (strcasecmp(type, "hwthread") == 0)
        type = "PU";
    int depth;
    if (level_count && hwloc.type_sscanf_as_depth(type, NULL, topology, &depth) == 0)
        for (int i = 0; i < level_count; i++)
            if (depths[i] == depth)
                return i;
    return -1;
}
