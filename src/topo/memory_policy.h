/* Which NUMA nodes memory comes from. Nodes go by their OS numbers. pages.h applies a policy. */
#ifndef HEARTH_TOPO_MEMORY_POLICY_H
#define HEARTH_TOPO_MEMORY_POLICY_H

#include "topo/id_set.h"

enum memory_mode {
    MEMORY_DEFAULT,
    MEMORY_LOCAL,
    MEMORY_INTERLEAVE,
    MEMORY_BIND,
    MEMORY_PREFERRED,
    MEMORY_REMOTE, /* the node farthest from the CPU */
};

struct memory_policy {
    enum memory_mode mode;
    struct id_set nodes; /* empty until resolved, except for bind and preferred */
};

/* Reads local, interleave, bind:NODES, preferred:NODE or remote. Fails with MPI_ERR_ARG. */
int memory_policy_parse(const char *text, struct memory_policy *policy);

struct machine;

/* Names the nodes for a process that runs on `home`, a set of nodes. Fails with MPI_ERR_ARG if the
 * machine has no such node. */
int memory_policy_resolve(struct memory_policy *policy, const struct machine *machine,
                          const struct id_set *home);
/* The same, as seen from the calling thread's CPU. With one node, the result is MEMORY_DEFAULT. */
int memory_policy_resolve_here(struct memory_policy *policy);

/* Writes a resolved policy, such as "interleave:0-3". */
void memory_policy_format(const struct memory_policy *policy, char *text, size_t room);

#endif
