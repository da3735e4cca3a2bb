#include "comm/process_set.h"

#include "base/error.h"
#include "base/memory.h"
#include "topo/id_set.h"

#include <stdio.h>
#include <strings.h>

enum { SET_WORLD, SET_SELF, FIRST_NODE_SET };

/* -1 if the rank may run on several nodes. */
static int node_of(int rank)
{
    const struct job_header *header = own_job->header;
    int node = header->ranks[rank].place.node;
    return node < 0 && header->node_count == 1 ? 0 : node;
}

static struct id_set occupied_nodes(void)
{
    struct id_set nodes = {0};
    for (int rank = 0; rank < own_job->header->size; rank++)
        if (node_of(rank) >= 0)
            id_set_add(&nodes, node_of(rank));
    return nodes;
}

static int node_at(int position)
{
    struct id_set nodes = occupied_nodes();
    int node = -1;
    for (int i = FIRST_NODE_SET; i <= position; i++)
        node = id_set_next(&nodes, node);
    return node;
}

int process_set_count(void)
{
    struct id_set nodes = occupied_nodes();
    return FIRST_NODE_SET + id_set_count(&nodes);
}

void process_set_name(int position, char name[PROCESS_SET_NAME_BYTES])
{
    if (position < FIRST_NODE_SET)
        snprintf(name, PROCESS_SET_NAME_BYTES, "mpi://%s",
                 position == SET_WORLD ? "WORLD" : "SELF");
    else
        snprintf(name, PROCESS_SET_NAME_BYTES, "hearth://NUMA/%d", node_at(position));
}

static struct group *group_of_node(int node)
{
    struct peer **members = memory_new(own_job->header->size * sizeof *members);
    int size = 0;
    for (int rank = 0; rank < own_job->header->size; rank++)
        if (node_of(rank) == node)
            members[size++] = &own_job->peers[rank];
    return group_create(members, size);
}

static struct group *group_at(int position)
{
    if (position == SET_WORLD)
        return group_of_job(own_job);
    return position == SET_SELF ? group_of_one(own_peer) : group_of_node(node_at(position));
}

int process_set_find(const char *name, struct group **group)
{
    for (int position = 0, count = process_set_count(); position < count; position++) {
        char candidate[PROCESS_SET_NAME_BYTES];
        process_set_name(position, candidate);
        if (!strcasecmp(name, candidate)) {
            *group = group_at(position);
            return MPI_SUCCESS;
        }
    }
    return fail(MPI_ERR_ARG,
                "there is no process set '%.100s'; MPI_Session_get_nth_pset lists them", name);
}
