#include "topo/memory_policy.h"

#include "base/error.h"
#include "topo/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const names[] = {
    [MEMORY_DEFAULT] = "default",       [MEMORY_LOCAL] = "local",
    [MEMORY_INTERLEAVE] = "interleave", [MEMORY_BIND] = "bind",
    [MEMORY_PREFERRED] = "preferred",   [MEMORY_REMOTE] = "remote",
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
                "bind:0,2-3), preferred:NODE or remote",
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
    return policy->mode == MEMORY_REMOTE ? resolve_remote(&policy->nodes, machine, home)
                                         : MPI_SUCCESS;
}

int memory_policy_resolve_here(struct memory_policy *policy)
{
    struct machine machine;
    struct id_set home = {0};
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    id_set_add(&home, (int)node);
    machine_read_nodes(&machine);
    int error = memory_policy_resolve(policy, &machine, &home);
    if (machine.node_count == 1)
        *policy = (struct memory_policy){0};
    machine_free(&machine);
    return error;
}

void memory_policy_format(const struct memory_policy *policy, char *text, size_t room)
{
    snprintf(text, room, "%s%s%s", names[policy->mode], id_set_count(&policy->nodes) ? ":" : "",
             ID_LIST(&policy->nodes));
}
