#include "comm/split_type.h"

#include "coll/coll.h"
#include "comm/create.h"
#include "comm/process_set.h"
#include "object/info.h"
#include "topo/hardware.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Members may ask for different kinds of resource, so a colour holds the kind and the instance.
 * Kinds below MAX_HARDWARE_LEVELS are the machine's levels. */
enum { KIND_SHARED_MEMORY = MAX_HARDWARE_LEVELS, KIND_PROCESS_SET, KINDS };

static int color_of(int kind, int instance)
{
    return instance < 0 ? MPI_UNDEFINED : instance * KINDS + kind;
}

static int color_of_hardware(const char *type)
{
    if (!strcmp(type, "mpi_shared_memory"))
        return color_of(KIND_SHARED_MEMORY, 0);
    struct hardware_level levels[MAX_HARDWARE_LEVELS];
    int level = hardware_level_named(type);
    if (level < 0 || level >= hardware_levels(levels))
        return MPI_UNDEFINED;
    return color_of(level, levels[level].object);
}

/* The instance is the lowest rank that is in the set, since a name such as mpi://SELF means a
 * different set to each caller. */
static int color_of_process_set(const struct comm *comm, const char *name)
{
    struct group *set;
    if (process_set_find(name, &set) != MPI_SUCCESS)
        return MPI_UNDEFINED;
    struct group *shared = group_intersection(comm->group, set);
    int lowest = -1;
    if (shared->rank != MPI_UNDEFINED)
        group_translate(shared, 1, NULL, comm->group, &lowest);
    group_release(shared);
    group_release(set);
    return color_of(KIND_PROCESS_SET, lowest);
}

static int guided_color(const struct comm *comm, int split_type, const struct info *info)
{
    const char *type = info_get(info, "mpi_hw_resource_type");
    const char *set = info_get(info, "mpi_pset_name");
    if (split_type == MPI_COMM_TYPE_SHARED)
        return color_of(KIND_SHARED_MEMORY, 0);
    if (type &&
        (split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED))
        return color_of_hardware(type);
    if (set && split_type == MPI_COMM_TYPE_RESOURCE_GUIDED)
        return color_of_process_set(comm, set);
    return MPI_UNDEFINED;
}

/* Finds the largest kind of hardware that the members do not all share, or -1. Those that did not
 * ask for an unguided split come with no levels, and have no say. */
static int find_dividing_level(struct comm *comm, const struct hardware_level *levels, int count,
                               int *dividing)
{
    struct {
        int most, least_negated;
    } objects[MAX_HARDWARE_LEVELS];
    for (int level = 0; level < MAX_HARDWARE_LEVELS; level++) {
        objects[level].most = level < count ? levels[level].object : INT_MIN;
        objects[level].least_negated = level < count ? -levels[level].object : INT_MIN;
    }
    TRY(coll_allreduce(comm_is_inter(comm) ? comm->local_comm : comm, MPI_IN_PLACE, objects,
                       2 * MAX_HARDWARE_LEVELS, MPI_INT, MPI_MAX));
    *dividing = -1;
    for (int level = count - 1; level >= 0; level--)
        if (objects[level].most != -objects[level].least_negated)
            *dividing = level;
    return MPI_SUCCESS;
}

struct uri {
    char text[sizeof "hwloc://" + HARDWARE_NAME_BYTES];
};

static struct uri uri_of(const struct hardware_level *level)
{
    struct uri uri;
    snprintf(uri.text, sizeof uri.text, "hwloc://%.*s", HARDWARE_NAME_BYTES, level->name);
    return uri;
}

struct info *split_type_describe_hardware(void)
{
    struct hardware_level levels[MAX_HARDWARE_LEVELS];
    int count = hardware_levels(levels);
    struct info *info = info_create();
    for (int level = 0; level < count; level++)
        info_set(info, uri_of(&levels[level]).text, levels[level].object >= 0 ? "true" : "false");
    return info;
}

int comm_split_by_type(struct comm *comm, int split_type, int key, struct info *info,
                       struct comm **part)
{
    struct hardware_level levels[MAX_HARDWARE_LEVELS];
    int count = split_type == MPI_COMM_TYPE_HW_UNGUIDED ? hardware_levels(levels) : 0;
    int level;
    TRY(find_dividing_level(comm, levels, count, &level));
    if (level < 0)
        return comm_split(comm, guided_color(comm, split_type, info), key, part);

    TRY(comm_split(comm, color_of(level, levels[level].object), key, part));
    if (*part && info && !object_is_predefined((const struct object *)info))
        info_set(info, "mpi_hw_resource_type", uri_of(&levels[level]).text);
    return MPI_SUCCESS;
}
