#include "topo/machine.h"

#include "base/memory.h"
#include "topo/sysfs.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODES "system/node"

/* Containers may deny the system call, and a kernel without NUMA has neither it nor the file. */
static struct id_set allowed_nodes(void)
{
    struct id_set nodes = {0};
    if (syscall(SYS_get_mempolicy, NULL, &nodes, MAX_IDS, NULL, MPOL_F_MEMS_ALLOWED) != 0 &&
        !sysfs_read_list(&nodes, NODES "/has_memory"))
        id_set_add(&nodes, 0);
    return nodes;
}

/* The file has a number for each node that is online. */
static void read_distances(struct numa_node *node, const struct id_set *online,
                           const struct id_set *allowed)
{
    char path[PATH_MAX], word[16];
    snprintf(path, sizeof path, "%s/" NODES "/node%d/distance", sysfs_devices, node->id);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    int *next = node->distances;
    FOR_EACH_ID (id, online)
        if (fscanf(file, "%15s", word) == 1 && id_set_has(allowed, id))
            *next++ = (int)strtol(word, NULL, 10);
    fclose(file);
}

static void claim_threads(struct machine *machine, int node)
{
    struct id_set cpus;
    if (!sysfs_read_list(&cpus, NODES "/node%d/cpulist", node))
        return;
    for (int i = 0; i < machine->thread_count; i++)
        if (id_set_has(&cpus, machine->threads[i].cpu))
            machine->threads[i].object[LEVEL_NUMA] = node;
    for (int i = 0; i < machine->node_count; i++)
        machine->nodes[i].has_cpus |= machine->nodes[i].id == node;
}

void machine_read_homes(struct machine *machine)
{
    struct id_set online;
    if (sysfs_read_list(&online, NODES "/online"))
        FOR_EACH_ID (node, &online)
            claim_threads(machine, node);
}

void machine_read_nodes(struct machine *machine)
{
    struct id_set allowed = allowed_nodes(), online;
    int count = id_set_count(&allowed), only_node = count == 1 ? id_set_next(&allowed, -1) : -1;
    *machine = (struct machine){.usable = machine_inherited_cpus()};
    machine->threads = memory_zeroed(id_set_count(&machine->usable), sizeof *machine->threads);
    FOR_EACH_ID (cpu, &machine->usable)
        machine->threads[machine->thread_count++] =
            (struct hwthread){.cpu = cpu, .object = {-1, -1, -1, -1, only_node, -1}};
    machine->nodes = memory_zeroed(count, sizeof *machine->nodes);
    FOR_EACH_ID (id, &allowed)
        machine->nodes[machine->node_count++] =
            (struct numa_node){.id = id, .distances = memory_zeroed(count, sizeof(int))};
    if (count == 1 || !sysfs_read_list(&online, NODES "/online"))
        return;
    machine_read_homes(machine);
    for (int i = 0; i < count; i++)
        read_distances(&machine->nodes[i], &online, &allowed);
}
