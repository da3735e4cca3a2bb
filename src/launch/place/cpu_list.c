#include "launch/place/cpu_list.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

int cpu_list_read(const char *text, int ids[MAX_IDS])
{
    char *copy = memory_copy_string(text), *rest = copy;
    int count = 0;
    struct id_set range;
    copy[strcspn(copy, ":")] = '\0';
    while (rest && count >= 0) {
        if (!id_set_parse(&range, strsep(&rest, ",")) || count + id_set_count(&range) > MAX_IDS)
            count = -1;
        else
            FOR_EACH_ID (id, &range)
                ids[count++] = id;
    }
    free(copy);
    return (int)max64(0, count);
}

static int read_item(char *item, const struct id_set *usable, struct id_set *cpus)
{
    for (char *plus = item; (plus = strchr(plus, '+'));)
        *plus = ',';
    if (!id_set_parse(cpus, item))
        return fail(MPI_ERR_ARG, "--bind-to cannot read the CPUs '%.40s'; write it like user:0+2,1",
                    item);
    if (!id_set_includes(usable, cpus))
        return fail(MPI_ERR_ARG, "the binding asks for CPUs %s, but this job may use only %s",
                    ID_LIST(cpus), ID_LIST(usable));
    return MPI_SUCCESS;
}

int cpu_list_bind(struct plan *plan, const char *list)
{
    const struct id_set *usable = &plan->machine.usable;
    int listed = 0, error = MPI_SUCCESS;
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    if (list) {
        char *copy = memory_copy_string(list);
        for (char *rest = copy; rest && listed < plan->size && !error;)
            error = read_item(strsep(&rest, ","), usable, &plan->cpus[listed++]);
        free(copy);
    } else {
        FOR_EACH_ID (cpu, usable)
            if (listed < plan->size)
                id_set_add(&plan->cpus[listed++], cpu);
    }
    for (int rank = listed; rank < plan->size; rank++)
        plan->cpus[rank] = plan->cpus[rank - listed];
    return error;
}

void cpu_list_bind_cores(struct plan *plan, const struct placement_request *request)
{
    int ids[MAX_IDS], count = cpu_list_read(request->core_list, ids);
    int each = (int)max64(1, request->cores_per_rank);
    enum level level = request->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        struct id_set cpus = machine_cpus_of(&plan->machine, level, ids[i]);
        if (id_set_count(&cpus)) /* another option may have ruled it out */
            ids[kept++] = ids[i];
    }
    for (int rank = 0; rank < plan->size; rank++)
        for (int i = 0; i < each && i < kept; i++) {
            struct id_set cpus =
                machine_cpus_of(&plan->machine, level, ids[(rank * each + i) % kept]);
            id_set_unite(&plan->cpus[rank], &cpus);
        }
}
