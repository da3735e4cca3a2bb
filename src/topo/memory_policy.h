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
    MEMORY_REMOTE,         /* the node farthest from the CPU */
    MEMORY_HIGH_BANDWIDTH, /* of the nodes beside the CPU, the fastest, while it has room */
    MEMORY_HIGH_CAPACITY,  /* likewise the largest */
};

struct memory_policy {
    enum memory_mode mode;
    struct id_set nodes; /* empty until resolved, except for bind and preferred */
};

/* Reads a value of --membind. Fails with MPI_ERR_ARG. */
int memory_policy_parse(const char *text, struct memory_policy *policy);

struct machine;

/* Names the nodes for a process that runs on `home`, a set of nodes. Fails with MPI_ERR_ARG if the
 * machine has no such node. */
int memory_policy_resolve(struct memory_policy *policy, const struct machine *machine,
                          const struct id_set *home);

/* Whether resolving it takes what only hwloc tells. */
static inline bool memory_policy_is_tier(const struct memory_policy *policy)
{
    return policy->mode == MEMORY_HIGH_BANDWIDTH || policy->mode == MEMORY_HIGH_CAPACITY;
}

/* The kernel's MPOL_ mode for a resolved policy. */
int memory_policy_kernel_mode(const struct memory_policy *policy);

/* The calling thread's policy, which the programs that it runs inherit. These two make the system
 * calls themselves, because mpiexec is static and cannot load libnuma. */
struct memory_policy memory_policy_current(void);
/* Returns 0, or -1 with errno set. Safe after vfork. */
int memory_policy_adopt(const struct memory_policy *policy);

/* Writes a resolved policy, such as "interleave:0-3". */
void memory_policy_format(const struct memory_policy *policy, char *text, size_t room);

#endif
