#include "launch/place/cpu_list.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static int read_item(char *item, const struct id_set *usable, struct id_set *cpus)
{
    for (char *plus = item; (plus = strchr(plus, '+'));)
        *plus = ',';
    if (!id_set_parse(cpus, item))
        return fail(MPI_ERR_ARG, "--bind-to cannot read the CPUs '%.40s'; write it like user:0+2,1",
                    item);
    if (!id_set_includes(usable, cpus))
        return fail(MPI_ERR_ARG, "--bind-to asks for CPUs %s, but this job may use only %s",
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
