#include "topo/memory_policy.h"

#include "base/error.h"
#include "topo/machine.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    int kernel_mode;
} modes[] = {
    [MEMORY_DEFAULT] = {"default", MPOL_DEFAULT},
    [MEMORY_LOCAL] = {"local", MPOL_PREFERRED},
    [MEMORY_INTERLEAVE] = {"interleave", MPOL_INTERLEAVE},
    [MEMORY_BIND] = {"bind", MPOL_BIND},
    [MEMORY_PREFERRED] = {"preferred", MPOL_PREFERRED},
    [MEMORY_REMOTE] = {"remote", MPOL_BIND},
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
    size_t length = strcspn(text, ":");
    *policy = (struct memory_policy){0};
    bool is_list = !text[length] || id_set_parse(&policy->nodes, text + length + 1);
    for (size_t mode = 0; mode < LENGTH_OF(modes); mode++) {
        policy->mode = mode;
        if (strlen(modes[mode].name) == length && !strncasecmp(text, modes[mode].name, length) &&
            is_list && nodes_suit(mode, &policy->nodes))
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
static int farthest_node(const struct machine *machine, const struct id_set *home)
{
    enum { HAS_CPUS = 1 << 24 };
    struct id_set with_cpus = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    int from = 0, best = -1, best_score = -1;
    while (from + 1 < machine->node_count && !id_set_has(home, machine->nodes[from].id))
        from++;
    for (int step = 0; step < machine->node_count; step++) {
        int to = (from + machine->node_count / 2 + step) % machine->node_count,
            id = machine->nodes[to].id;
        int score = machine->nodes[from].distances[to] + HAS_CPUS * id_set_has(&with_cpus, id);
        if (!id_set_has(home, id) && score > best_score) {
            best = id;
            best_score = score;
        }
    }
    return best;
}

int memory_policy_resolve(struct memory_policy *policy, const struct machine *machine,
                          const struct id_set *home)
{
    struct id_set all = machine_node_ids(machine);
    if (!id_set_includes(&all, &policy->nodes))
        return fail(MPI_ERR_ARG, "%s:%s asks for a NUMA node that is not here; there are only: %s",
                    modes[policy->mode].name, ID_LIST(&policy->nodes), ID_LIST(&all));
    if (policy->mode == MEMORY_LOCAL)
        policy->nodes = *home;
    if (policy->mode == MEMORY_INTERLEAVE && !id_set_count(&policy->nodes))
        policy->nodes = all;
    if (policy->mode == MEMORY_REMOTE) {
        int node = farthest_node(machine, home);
        if (node < 0)
            return fail(MPI_ERR_ARG,
                        "remote memory needs a NUMA node that the process does not run on, but it "
                        "runs on all that there are: %s",
                        ID_LIST(&all));
        id_set_add(&policy->nodes, node);
    }
    return MPI_SUCCESS;
}

static int resolve_here(struct memory_policy *policy, bool *has_choice)
{
    struct machine machine;
    struct id_set home = {0};
    unsigned cpu, node = 0;
    getcpu(&cpu, &node);
    id_set_add(&home, (int)node);
    machine_read_nodes(&machine);
    int error = memory_policy_resolve(policy, &machine, &home);
    *has_choice = machine.node_count > 1;
    machine_free(&machine);
    return error;
}

int memory_policy_apply(const struct memory_policy *policy, void *address, size_t bytes)
{
    struct memory_policy resolved = *policy;
    bool has_choice;
    TRY(resolve_here(&resolved, &has_choice));
    uintptr_t page = getpagesize(), start = round_up((uintptr_t)address, page);
    uintptr_t end = ((uintptr_t)address + bytes) / page * page;
    if (has_choice && start < end &&
        syscall(SYS_mbind, start, end - start, modes[resolved.mode].kernel_mode, &resolved.nodes,
                MAX_IDS, MPOL_MF_MOVE) != 0)
        return fail(MPI_ERR_OTHER,
                    "the kernel refuses the memory policy %s: %s; a container needs CAP_SYS_NICE",
                    modes[resolved.mode].name, strerror(errno));
    return MPI_SUCCESS;
}

int memory_policy_adopt(const struct memory_policy *policy)
{
    if (policy->mode == MEMORY_LOCAL)
        return (int)syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
    return (int)syscall(SYS_set_mempolicy, modes[policy->mode].kernel_mode, &policy->nodes,
                        MAX_IDS);
}

void memory_policy_format(const struct memory_policy *policy, char *text, size_t room)
{
    snprintf(text, room, "%s%s%s", modes[policy->mode].name,
             id_set_count(&policy->nodes) ? ":" : "", ID_LIST(&policy->nodes));
}
