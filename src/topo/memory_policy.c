#include "topo/memory_policy.h"

#include "base/error.h"
#include "topo/machine.h"

#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* MPOL_ modes that older headers lack. */
enum { PREFERRED_MANY = 5, WEIGHTED_INTERLEAVE = 6, MODE_WITHOUT_FLAGS = 0xff };

static const char *const names[] = {
    [MEMORY_DEFAULT] = "default",
    [MEMORY_LOCAL] = "local",
    [MEMORY_INTERLEAVE] = "interleave",
    [MEMORY_BIND] = "bind",
    [MEMORY_PREFERRED] = "preferred",
    [MEMORY_REMOTE] = "remote",
    [MEMORY_HIGH_BANDWIDTH] = "high-bandwidth",
    [MEMORY_HIGH_CAPACITY] = "high-capacity",
};

static bool nodes_suit(enum memory_mode mode, const struct id_set *nodes)
{
    int count = id_set_count(nodes);
    if (mode == MEMORY_BIND)
        return count > 0;
    return mode == MEMORY_INTERLEAVE || count == (mode == MEMORY_PREFERRED);
}

int memory_policy_parse(const char *text, struct memory_policy *policy)
{
    if (strcasecmp(text, "none") == 0) /* MPICH's words */
        text = names[MEMORY_DEFAULT];
    if (strcasecmp(text, "firsttouch") == 0)
        text = names[MEMORY_LOCAL];
    size_t length = strcspn(text, ":");
    *policy = (struct memory_policy){0};
    bool is_list = !text[length] || id_set_parse(&policy->nodes, text + length + 1);
    for (size_t mode = 0; mode < LENGTH_OF(names); mode++) {
        policy->mode = mode;
        if (strlen(names[mode]) == length && !strncasecmp(text, names[mode], length) && is_list &&
            nodes_suit(mode, &policy->nodes))
            return MPI_SUCCESS;
    }
    return fail(MPI_ERR_ARG,
                "'%.80s' is not a memory policy; use local, interleave, bind:NODES (such as "
                "bind:0,2-3), preferred:NODE, remote, high-bandwidth or high-capacity",
                text);
}

/* Nodes with CPUs come first, since memory-only ones are another kind of memory. The search starts
 * half the machine away, so that equally distant nodes share the load. Gives -1 if there is none.
 */
static int farthest_node(const struct machine *machine, int from, const struct id_set *home)
{
    enum { HAS_CPUS = 1 << 24 };
    int best = -1, best_score = -1;
    for (int step = 0; step < machine->node_count; step++) {
        int to = (from + machine->node_count / 2 + step) % machine->node_count;
        int score = machine->nodes[from].distances[to] + HAS_CPUS * machine->nodes[to].has_cpus;
        if (!id_set_has(home, machine->nodes[to].id) && score > best_score) {
            best = machine->nodes[to].id;
            best_score = score;
        }
    }
    return best;
}

static int resolve_remote(struct id_set *nodes, const struct machine *machine,
                          const struct id_set *home)
{
    struct id_set all = machine_node_ids(machine);
    int from = 0;
    while (from < machine->node_count && !id_set_has(home, machine->nodes[from].id))
        from++;
    if (from == machine->node_count)
        return fail(MPI_ERR_ARG,
                    "all memory is remote for a process whose own NUMA node has none to give; "
                    "use bind:NODE with one of: %s",
                    ID_LIST(&all));
    int node = farthest_node(machine, from, home);
    if (node < 0)
        return fail(MPI_ERR_ARG,
                    "remote memory needs a NUMA node that the process does not run on, but it "
                    "runs on all that there are: %s",
                    ID_LIST(&all));
    id_set_add(nodes, node);
    return MPI_SUCCESS;
}

/* Of the nodes that are local to all of `cpus`. Between equals, the one with fewer CPUs is nearer.
 */
static int add_best_node(struct memory_policy *policy, const struct machine *machine,
                         const struct id_set *cpus)
{
    const struct numa_node *best = NULL;
    int64_t best_figure = -1;
    int candidates = 0;
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        int64_t figure = policy->mode == MEMORY_HIGH_BANDWIDTH ? node->bandwidth : node->bytes;
        if (!id_set_includes(&node->near_cpus, cpus))
            continue;
        candidates++;
        if (!best || figure > best_figure ||
            (figure == best_figure &&
             id_set_count(&node->near_cpus) < id_set_count(&best->near_cpus))) {
            best = node;
            best_figure = figure;
        }
    }
    if (!best || (candidates > 1 && !best_figure))
        return fail(MPI_ERR_ARG,
                    "hwloc does not tell which memory beside CPUs %s is %s; choose with "
                    "preferred:NODE from those that `hearth probe` measures",
                    ID_LIST(cpus), names[policy->mode]);
    id_set_add(&policy->nodes, best->id);
    return MPI_SUCCESS;
}

static int resolve_tier(struct memory_policy *policy, const struct machine *machine,
                        const struct id_set *home)
{
    FOR_EACH_ID (node, home) {
        struct id_set cpus = machine_cpus_of(machine, LEVEL_NUMA, node);
        TRY(add_best_node(policy, machine, &cpus));
    }
    return MPI_SUCCESS;
}

int memory_policy_resolve(struct memory_policy *policy, const struct machine *machine,
                          const struct id_set *home)
{
    struct id_set all = machine_node_ids(machine);
    if (!id_set_includes(&all, &policy->nodes))
        return fail(MPI_ERR_ARG, "%s:%s asks for a NUMA node that is not here; there are only: %s",
                    names[policy->mode], ID_LIST(&policy->nodes), ID_LIST(&all));
    if (policy->mode == MEMORY_LOCAL) {
        policy->nodes = *home;
        id_set_intersect(&policy->nodes, &all); /* with none left, the kernel takes the nearest */
    }
    if (policy->mode == MEMORY_INTERLEAVE && !id_set_count(&policy->nodes))
        policy->nodes = all;
    if (memory_policy_is_tier(policy))
        return resolve_tier(policy, machine, home);
    return policy->mode == MEMORY_REMOTE ? resolve_remote(&policy->nodes, machine, home)
                                         : MPI_SUCCESS;
}

int memory_policy_kernel_mode(const struct memory_policy *policy)
{
    if (policy->mode == MEMORY_DEFAULT)
        return MPOL_DEFAULT;
    if (policy->mode == MEMORY_INTERLEAVE)
        return MPOL_INTERLEAVE;
    return policy->mode == MEMORY_BIND || policy->mode == MEMORY_REMOTE ? MPOL_BIND
                                                                        : MPOL_PREFERRED;
}

struct memory_policy memory_policy_current(void)
{
    struct memory_policy policy = {0};
    int mode = MPOL_DEFAULT;
    syscall(SYS_get_mempolicy, &mode, &policy.nodes, MAX_IDS, NULL, 0);
    mode &= MODE_WITHOUT_FLAGS;
    if (mode == MPOL_BIND)
        policy.mode = MEMORY_BIND;
    else if (mode == MPOL_INTERLEAVE || mode == WEIGHTED_INTERLEAVE)
        policy.mode = MEMORY_INTERLEAVE;
    else if (mode != MPOL_DEFAULT)
        policy.mode = id_set_count(&policy.nodes) ? MEMORY_PREFERRED : MEMORY_LOCAL;
    return policy;
}

/* Before Linux 5.15 only one node can be preferred, and the kernel takes the first. */
int memory_policy_adopt(const struct memory_policy *policy)
{
    if (policy->mode == MEMORY_LOCAL)
        return (int)syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
    if (memory_policy_is_tier(policy) && id_set_count(&policy->nodes) > 1 &&
        syscall(SYS_set_mempolicy, PREFERRED_MANY, &policy->nodes, MAX_IDS) == 0)
        return 0;
    return (int)syscall(SYS_set_mempolicy, memory_policy_kernel_mode(policy), &policy->nodes,
                        MAX_IDS);
}

void memory_policy_format(const struct memory_policy *policy, char *text, size_t room)
{
    snprintf(text, room, "%s%s%s", names[policy->mode], id_set_count(&policy->nodes) ? ":" : "",
             ID_LIST(&policy->nodes));
}
