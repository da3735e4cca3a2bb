/* Which NUMA nodes memory comes from. Nodes go by their OS numbers. */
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

/* Sets the policy of the pages that lie wholly in the range, and moves those already touched where
 * the kernel allows. Local and remote are as seen from the calling thread's CPU. Fails with
 * MPI_ERR_ARG if the machine has no such node. */
int memory_policy_apply(const struct memory_policy *policy, void *address, size_t bytes);

struct machine;

/* Names the nodes for a process that runs on `home`, a set of nodes. Fails as above. */
int memory_policy_resolve(struct memory_policy *policy, const struct machine *machine,
                          const struct id_set *home);

/* Makes a resolved policy the calling thread's, and that of programs it runs. Returns 0, or -1 with
 * errno set. Makes one system call and nothing else, so it is safe after vfork. */
int memory_policy_adopt(const struct memory_policy *policy);

/* Writes a resolved policy, such as "interleave:0-3". */
void memory_policy_format(const struct memory_policy *policy, char *text, size_t room);

#endif
