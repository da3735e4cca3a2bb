#include "launch/place/limit.h"

#include "base/error.h"
#include "launch/place/cpu_list.h"

static bool binds_whole_cores(const struct placement_request *request)
{
    struct target target = request->bind.kind ? request->bind : request->map;
    return target.level >= LEVEL_CORE && !request->counts_hwthreads;
}

/* Open MPI reads the same list as logical cores, each with all of its hardware threads. */
static void warn_if_cores_differ(struct plan *plan, const struct placement_request *request)
{
    const struct machine *machine = &plan->machine;
    const struct id_set *cpus = &request->cpus;
    struct id_set cores = machine_objects_of(machine, LEVEL_CORE, cpus);
    struct id_set all = machine_objects_of(machine, LEVEL_CORE, &machine->usable);
    struct id_set whole = machine_widen(machine, LEVEL_CORE, cpus);
    if (id_set_includes(&all, cpus) && !id_set_equals(&cores, cpus))
        plan_warn(plan,
                  "--cpu-set takes the OS's CPU numbers, so %s is cores %s; to count cores as Open "
                  "MPI does, use --cpu-list",
                  ID_LIST(cpus), ID_LIST(&cores));
    else if (binds_whole_cores(request) && !id_set_equals(&whole, cpus))
        plan_warn(plan,
                  "--cpu-set takes the OS's CPU numbers, so %s is only some hardware threads of "
                  "its cores; for whole cores as in Open MPI, use --cpu-list %s",
                  ID_LIST(cpus), ID_LIST(&cores));
}

static int keep_to_cpus(struct plan *plan, const struct placement_request *request)
{
    const struct id_set *cpus = &request->cpus;
    struct machine *machine = &plan->machine;
    if (!id_set_includes(&machine->usable, cpus))
        return fail(MPI_ERR_ARG, "--cpu-set asks for CPUs %s, but this job may use only %s",
                    ID_LIST(cpus), ID_LIST(&machine->usable));
    warn_if_cores_differ(plan, request);
    machine->usable = *cpus;
    return MPI_SUCCESS;
}

static int keep_to_cores(struct machine *machine, const struct placement_request *request)
{
    int ids[MAX_IDS], count = cpu_list_read(request->core_list, ids);
    enum level level = request->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    struct id_set kept = {0}, all = machine_objects_of(machine, level, &machine->usable);
    for (int i = 0; i < count; i++) {
        if (!id_set_has(&all, ids[i]))
            return fail(MPI_ERR_ARG, "the list names %s %d, but this job may use only %s",
                        level_names[level], ids[i], ID_LIST(&all));
        struct id_set cpus = machine_cpus_of(machine, level, ids[i]);
        id_set_unite(&kept, &cpus);
    }
    machine->usable = kept;
    return MPI_SUCCESS;
}

static int keep_to_kind(struct machine *machine, enum core_kind kind)
{
    struct id_set slow = machine_slow_cpus(machine);
    (kind == CORES_EFFICIENCY ? id_set_intersect : id_set_subtract)(&machine->usable, &slow);
    if (!id_set_count(&machine->usable))
        return fail(MPI_ERR_ARG, "this job may use no %s core; `hearth info` marks them",
                    kind == CORES_EFFICIENCY ? "efficiency" : "performance");
    return MPI_SUCCESS;
}

int limit_apply(struct plan *plan, const struct placement_request *request)
{
    struct machine *machine = &plan->machine;
    if (id_set_count(&request->cpus))
        TRY(keep_to_cpus(plan, request));
    if (request->core_list)
        TRY(keep_to_cores(machine, request));
    id_set_subtract(&machine->usable, &request->excluded_cpus);
    if (!id_set_count(&machine->usable))
        return fail(MPI_ERR_ARG, "without CPUs %s none is left; exclude fewer",
                    ID_LIST(&request->excluded_cpus));
    return request->core_kind ? keep_to_kind(machine, request->core_kind) : MPI_SUCCESS;
}
