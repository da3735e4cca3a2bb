#include "launch/place/plan.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/place/cpu_list.h"
#include "launch/place/mapping.h"
#include "launch/place/rank_file.h"
#include "topo/limits.h"

#include <stdlib.h>

static bool asks_for_mapping(const struct placement_request *request)
{
    return request->map.kind == TARGET_LEVEL || request->bind.kind == TARGET_LEVEL ||
           request->ranks_per_object || request->cores_per_rank;
}

static int keep_to_cpus(struct machine *machine, const struct id_set *cpus)
{
    if (!id_set_includes(&machine->usable, cpus))
        return fail(MPI_ERR_ARG, "--cpu-set asks for CPUs %s, but this job may use only %s",
                    ID_LIST(cpus), ID_LIST(&machine->usable));
    machine->usable = *cpus;
    return MPI_SUCCESS;
}

static int default_size(const struct machine *machine, const struct placement_request *request)
{
    int size = mapping_capacity(machine, request);
    if (request->ranks_per_object || machine->is_simulated)
        return size;
    return (int)max64(1, min64(size, limits_usable_cpus() / max64(1, request->cores_per_rank)));
}

/* Ranks keep to their nodes by default only if that loads every CPU alike, and leaves each rank
 * room for its threads. */
static bool divides_over_nodes(const struct machine *machine, int size, int threads)
{
    struct id_set nodes = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    int node_count = id_set_count(&nodes), cpu_count = id_set_count(&machine->usable);
    struct id_set with_memory = machine_node_ids(machine);
    if (node_count < 2 || size % node_count || !id_set_includes(&with_memory, &nodes))
        return false;
    if (cpu_count / node_count < max64(2, threads))
        return false;
    FOR_EACH_ID (node, &nodes) {
        struct id_set cpus = machine_cpus_of(machine, LEVEL_NUMA, node);
        if (id_set_count(&cpus) * node_count != cpu_count)
            return false;
    }
    return true;
}

static void bind_in_blocks(struct plan *plan)
{
    struct id_set nodes = machine_objects_of(&plan->machine, LEVEL_NUMA, &plan->machine.usable);
    int rank = 0, block = 0, node_count = id_set_count(&nodes);
    if (!node_count)
        return;
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    FOR_EACH_ID (node, &nodes) {
        struct id_set cpus = machine_cpus_of(&plan->machine, LEVEL_NUMA, node);
        for (block++; rank * node_count < block * plan->size; rank++)
            plan->cpus[rank] = cpus;
    }
}

static void bind_to_all(struct plan *plan)
{
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    for (int rank = 0; rank < plan->size; rank++)
        plan->cpus[rank] = plan->machine.usable;
}

static int choose_cpus(struct plan *plan, const struct placement_request *request)
{
    if (request->rank_file && (request->map.kind != TARGET_UNSAID || request->cores_per_rank))
        return fail(MPI_ERR_ARG, "--rankfile and --map-by both place the ranks; give only one");
    if (request->rank_file)
        return rank_file_read(plan, request);
    if (!plan->size)
        plan->size = default_size(&plan->machine, request);
    if (plan->size > MAX_RANKS)
        return fail(MPI_ERR_ARG, "that makes %d ranks, and the limit is %d", plan->size, MAX_RANKS);
    if (request->bind.kind == TARGET_CPU_LIST)
        TRY(cpu_list_bind(plan, request->cpu_list));
    else if (asks_for_mapping(request))
        TRY(mapping_make(plan, request));
    else if (request->bind.kind == TARGET_UNSAID &&
             (request->memory.mode == MEMORY_REMOTE ||
              divides_over_nodes(&plan->machine, plan->size, request->threads_per_rank)))
        bind_in_blocks(plan);
    if (!plan->cpus && id_set_count(&request->cpus))
        bind_to_all(plan);
    return MPI_SUCCESS;
}

static int choose_memory(struct plan *plan, const struct placement_request *request)
{
    struct id_set nodes = machine_node_ids(&plan->machine);
    if (request->shm_placement == PLACE_AT_NODE && !id_set_has(&nodes, request->shm_node))
        return fail(MPI_ERR_ARG, "--shm-placement asks for NUMA node %d, but there are only: %s",
                    request->shm_node, ID_LIST(&nodes));
    if (request->memory.mode == MEMORY_DEFAULT)
        return MPI_SUCCESS;
    plan->memory = memory_zeroed(plan->size, sizeof *plan->memory);
    for (int rank = 0; rank < plan->size; rank++) {
        struct id_set home = machine_objects_of(&plan->machine, LEVEL_NUMA, plan_cpus(plan, rank));
        plan->memory[rank] = request->memory;
        if (memory_policy_resolve(&plan->memory[rank], &plan->machine, &home))
            return fail(MPI_ERR_ARG, "--membind, for rank %d: %s", rank, error_detail(MPI_ERR_ARG));
    }
    return MPI_SUCCESS;
}

bool plan_needs_whole_machine(const struct placement_request *request, int size)
{
    return !size || request->rank_file || request->bind.kind == TARGET_CPU_LIST ||
           asks_for_mapping(request) || machine_is_described();
}

int plan_make(struct plan *plan, const struct placement_request *request, int size)
{
    plan->size = size;
    if (id_set_count(&request->cpus))
        TRY(keep_to_cpus(&plan->machine, &request->cpus));
    TRY(choose_cpus(plan, request));
    return choose_memory(plan, request);
}

void plan_free(struct plan *plan)
{
    machine_free(&plan->machine);
    free(plan->cpus);
    free(plan->memory);
}

static int16_t sole_object(const struct plan *plan, int rank, enum level level)
{
    struct id_set objects = machine_objects_of(&plan->machine, level, &plan->cpus[rank]);
    return (int16_t)(id_set_count(&objects) == 1 ? id_set_next(&objects, -1) : -1);
}

void plan_write_to_job(const struct plan *plan, const struct placement_request *request,
                       struct job_header *header)
{
    header->node_count = plan->machine.node_count;
    header->shm_placement = request->shm_placement;
    header->shm_node = request->shm_node;
    if (!plan->cpus)
        return;
    struct id_set used = {0};
    for (int rank = 0; rank < plan->size; rank++) {
        id_set_unite(&used, &plan->cpus[rank]);
        header->ranks[rank].place = (struct place){
            .hwthread = sole_object(plan, rank, LEVEL_HWTHREAD),
            .core = sole_object(plan, rank, LEVEL_CORE),
            .l2 = sole_object(plan, rank, LEVEL_L2),
            .l3 = sole_object(plan, rank, LEVEL_L3),
            .node = sole_object(plan, rank, LEVEL_NUMA),
            .package = sole_object(plan, rank, LEVEL_PACKAGE),
        };
    }
    if (!plan->machine.is_simulated)
        header->usable_cpus = (int)min64(header->usable_cpus, id_set_count(&used));
}
