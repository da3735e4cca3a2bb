/* Neighbouring programs that choose CPUs by the same rule are one *part* of the job. Each part gets
 * a plan of its own, on the cores that the parts before it have left. */
#include "launch/place/plan.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/place/cpu_list.h"
#include "launch/place/default.h"
#include "launch/place/limit.h"
#include "launch/place/mapping.h"
#include "launch/place/rank_file.h"
#include "launch/place/threads.h"
#include "topo/limits.h"

#include <stdlib.h>
#include <string.h>

static bool asks_for_mapping(const struct placement_request *request)
{
    return request->map.kind == TARGET_LEVEL || request->bind.kind == TARGET_LEVEL ||
           request->ranks_per_object || request->cores_per_rank;
}

static int default_size(const struct machine *machine, const struct placement_request *request)
{
    int size = mapping_capacity(machine, request);
    if (request->ranks_per_object || machine->is_simulated)
        return size;
    return (int)max64(1, min64(size, limits_usable_cpus() / max64(1, request->cores_per_rank)));
}

/* To whole nodes, in the topology's order. */
static void bind_in_blocks(struct plan *plan)
{
    const struct machine *machine = &plan->machine;
    struct id_set nodes = machine_objects_of(machine, LEVEL_NUMA, &machine->usable), done = {0};
    int rank = 0, node_count = id_set_count(&nodes);
    if (!node_count)
        return;
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    for (int i = 0; i < machine->thread_count; i++) {
        int node = machine->threads[i].object[LEVEL_NUMA];
        if (!id_set_has(&nodes, node) || id_set_has(&done, node))
            continue;
        id_set_add(&done, node);
        struct id_set cpus = machine_cpus_of(machine, LEVEL_NUMA, node);
        for (; rank * node_count < id_set_count(&done) * plan->size; rank++)
            plan->cpus[rank] = cpus;
    }
}

static void bind_to_all(struct plan *plan)
{
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    for (int rank = 0; rank < plan->size; rank++)
        plan->cpus[rank] = plan->machine.usable;
}

/* Without a mapping, neighbours are numbered in a row. */
static bool needs_mapping_to_number(const struct placement_request *request)
{
    return request->numbering == NUMBER_ROUND_ROBIN ||
           (request->numbering == NUMBER_OVER_LEVEL && request->numbering_level > LEVEL_L2);
}

/* `taken` is the load of this job's earlier parts. Unlike the default, options ignore other jobs.
 */
static int choose_cpus(struct plan *part, const struct placement_request *request,
                       const struct load *taken)
{
    struct id_set free_cpus = load_cpus_up_to(taken, &part->machine, 0);
    if (request->bind.kind == TARGET_CPU_LIST)
        TRY(cpu_list_bind(part, request->cpu_list));
    else if (request->bind.kind == TARGET_CORE_LIST && !request->core_list &&
             id_set_count(&request->cpus))
        TRY(cpu_list_bind(part, NULL));
    else if (request->bind.kind == TARGET_CORE_LIST && !request->core_list)
        return fail(MPI_ERR_ARG,
                    "--bind-to cpu-list:ordered needs the cores; add --cpu-list 0,2,4");
    else if (request->bind.kind == TARGET_CORE_LIST)
        cpu_list_bind_cores(part, request);
    else if (asks_for_mapping(request))
        TRY(mapping_make(part, request, &free_cpus));
    if (part->cpus || request->bind.kind == TARGET_NONE)
        return MPI_SUCCESS;
    if (needs_mapping_to_number(request))
        plan_warn(part, "ignoring --rank-by: it needs a mapping; add one, such as --map-by core");
    if (request->memory.mode == MEMORY_REMOTE)
        bind_in_blocks(part);
    else if (!request->core_list)
        default_place(part);
    return MPI_SUCCESS;
}

static void add_load(struct load *load, const struct plan *part,
                     const struct placement_request *request)
{
    int room = MOST_LOAD * part->machine.thread_count;
    for (int rank = 0; rank < part->size && room > 0; rank++) {
        struct threading threads = part->threads[rank];
        const struct id_set *cpus = plan_cpus(part, rank);
        int wanted = (int)max64(1, max64(threads.count, request->cores_per_rank));
        /* Threads that cannot move, on cores that are not known, claim the whole binding. */
        if (threads.pattern != PINNED_PACKED ||
            (!threads.count && (threads.is_openmp || threads.are_pinned)))
            wanted = MAX_IDS;
        if (wanted > 1) {
            struct id_set cores = machine_objects_of(&part->machine, LEVEL_CORE, cpus);
            wanted = (int)min64(wanted, id_set_count(&cores));
        }
        if (part->cpus || threads.are_pinned)
            load_add(load, &part->machine, cpus, wanted);
        room -= wanted;
    }
}

static int place_part(struct plan *plan, const struct placement_request *request, int first,
                      int size, struct load *taken)
{
    struct plan part = *plan;
    part.size = size;
    part.cpus = NULL;
    part.threads += first;
    int error = size < plan->size ? limit_apply(&part, request) : MPI_SUCCESS;
    if (!error)
        error = choose_cpus(&part, request, taken);
    plan->warnings = part.warnings;
    if (!error && !part.cpus && request_is_limited(request))
        bind_to_all(&part);
    if (!error)
        add_load(&plan->load, &part, request);
    if (!error && size < plan->size)
        add_load(taken, &part, request);
    if (!error && part.cpus) {
        if (!plan->cpus)
            bind_to_all(plan);
        memcpy(plan->cpus + first, part.cpus, size * sizeof *part.cpus);
    }
    free(part.cpus);
    return error;
}

static int size_of(const struct plan *plan, const struct placement_request *request)
{
    return request->size ? request->size : plan->size;
}

/* One pass takes the parts that options place, and a second lets the default have what is left. */
static int place_parts(struct plan *plan, const struct placement_request *requests, int count,
                       bool are_explicit, struct load *taken)
{
    for (int i = 0, first = 0, end, size; i < count; i = end, first += size) {
        for (end = i, size = 0; end < count && request_is_like(&requests[i], &requests[end]); end++)
            size += size_of(plan, &requests[end]);
        if (request_is_explicit(&requests[i]) == are_explicit)
            TRY(place_part(plan, &requests[i], first, size, taken));
    }
    return MPI_SUCCESS;
}

static int choose_size(struct plan *plan, const struct placement_request *requests, int count)
{
    for (int i = 0; i < count; i++) {
        plan->size += requests[i].size;
        if (requests->rank_file &&
            (requests[i].map.kind != TARGET_UNSAID || requests[i].cores_per_rank))
            return fail(MPI_ERR_ARG, "--rankfile and --map-by both place the ranks; give only one");
    }
    if (requests->rank_file)
        return rank_file_read(plan, requests);
    if (!plan->size)
        plan->size = default_size(&plan->machine, requests);
    if (plan->size > MAX_RANKS)
        return fail(MPI_ERR_ARG, "that makes %d ranks, and the limit is %d", plan->size, MAX_RANKS);
    return MPI_SUCCESS;
}

static int check_no_overload(const struct plan *plan, const struct placement_request *request)
{
    enum level level = request->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    int units = machine_count(&plan->machine, level);
    if (plan->size <= units)
        return MPI_SUCCESS;
    return fail(MPI_ERR_ARG,
                "--nooversubscribe forbids %d ranks on %d %s%s; ask for fewer, or leave it out",
                plan->size, units, level_names[level], plural(units));
}

static void note_threads(struct plan *plan, const struct placement_request *requests, int count)
{
    plan->threads = memory_zeroed(plan->size, sizeof *plan->threads);
    for (int i = 0, rank = 0; i < count; i++)
        for (int end = rank + size_of(plan, &requests[i]); rank < end; rank++) {
            plan->threads[rank] = requests[i].threads;
            plan->threads[rank].are_pinned |= requests[i].bind.kind == TARGET_SHARE;
        }
}

static void warn_of_rules_beside_file(struct plan *plan, const struct placement_request *requests,
                                      int count)
{
    bool binds = false, numbers = false;
    for (int i = 0; i < count; i++) {
        binds |= requests[i].bind.kind != TARGET_UNSAID;
        numbers |= requests[i].numbering != NUMBER_UNSAID;
    }
    if (binds)
        plan_warn(plan, "ignoring --bind-to: the rank file names each rank's CPUs");
    if (numbers)
        plan_warn(plan, "ignoring --rank-by: the rank file numbers the ranks");
}

static int choose_all_cpus(struct plan *plan, const struct placement_request *requests, int count)
{
    bool is_one_part = true;
    for (int i = 1; i < count; i++)
        is_one_part &= request_is_like(requests, &requests[i]);
    if (is_one_part)
        TRY(limit_apply(plan, requests));
    TRY(choose_size(plan, requests, count));
    note_threads(plan, requests, count);
    for (int i = 0; i < count; i++)
        if (requests[i].must_not_overload)
            TRY(check_no_overload(plan, &requests[i]));
    plan->is_even = count == 1 && !request_is_explicit(requests);
    if (requests->rank_file) {
        warn_of_rules_beside_file(plan, requests, count);
        add_load(&plan->load, plan, requests);
        return MPI_SUCCESS;
    }
    struct load taken = {0};
    TRY(place_parts(plan, requests, count, true, &taken));
    return place_parts(plan, requests, count, false, &taken);
}

static int choose_memory(struct plan *plan, const struct memory_policy *policy, int first, int end)
{
    if (policy->mode != MEMORY_DEFAULT && !plan->memory)
        plan->memory = memory_zeroed(plan->size, sizeof *plan->memory);
    for (int rank = first; rank < end && policy->mode != MEMORY_DEFAULT; rank++) {
        struct id_set home = machine_objects_of(&plan->machine, LEVEL_NUMA, plan_cpus(plan, rank));
        plan->memory[rank] = *policy;
        if (memory_policy_resolve(&plan->memory[rank], &plan->machine, &home))
            return fail(MPI_ERR_ARG, "--membind, for rank %d: %s", rank, error_detail(MPI_ERR_ARG));
    }
    return MPI_SUCCESS;
}

static int choose_all_memory(struct plan *plan, const struct placement_request *requests, int count)
{
    struct id_set nodes = machine_node_ids(&plan->machine);
    if (requests->shm_placement == PLACE_AT_NODE && !id_set_has(&nodes, requests->shm_node))
        return fail(MPI_ERR_ARG, "--shm-placement asks for NUMA node %d, but there are only: %s",
                    requests->shm_node, ID_LIST(&nodes));
    for (int i = 0, first = 0; i < count; first += size_of(plan, &requests[i++]))
        TRY(choose_memory(plan, &requests[i].memory, first, first + size_of(plan, &requests[i])));
    return MPI_SUCCESS;
}

bool plan_needs_whole_machine(const struct placement_request *requests, int count)
{
    for (const struct placement_request *request = requests; request < requests + count; request++)
        if (request->rank_file || request->bind.kind == TARGET_CPU_LIST ||
            asks_for_mapping(request) || request_is_limited(request) ||
            memory_policy_is_tier(&request->memory))
            return true;
    return machine_is_described();
}

static int blame_source(int error, const struct placement_request *requests, int count)
{
    for (int i = 0; i < count; i++)
        if (requests[i].source)
            return fail(error, "following %s: %s", requests[i].source, error_detail(error));
    return error;
}

int plan_make(struct plan *plan, const struct placement_request *requests, int count)
{
    int error = choose_all_cpus(plan, requests, count);
    if (error)
        return blame_source(error, requests, count);
    threads_fit(plan);
    return choose_all_memory(plan, requests, count);
}

void plan_free(struct plan *plan)
{
    machine_free(&plan->machine);
    free(plan->cpus);
    free(plan->memory);
    free(plan->threads);
    free(plan->default_threads);
    strings_free(&plan->warnings);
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
        if (rank && id_set_equals(&plan->cpus[rank], &plan->cpus[rank - 1])) {
            header->ranks[rank].place = header->ranks[rank - 1].place;
            continue;
        }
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
