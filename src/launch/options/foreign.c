/* Open MPI's MCA parameters and MPICH's variables. One that places ranks is followed or warned of.
 */
#include "launch/options/environment.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 80 };

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SWITCH(name, field)                                                                        \
    static int name(struct placement_request *request, const char *value)                          \
    {                                                                                              \
        request->field = value_is_yes(value);                                                      \
        return MPI_SUCCESS;                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SWITCH(count_hwthreads, counts_hwthreads)
SWITCH(allow_overload, may_overload)
SWITCH(forbid_overload, must_not_overload)

static int set_rank_file(struct placement_request *request, const char *value)
{
    request->rank_file = value;
    return MPI_SUCCESS;
}

static int bind_if_alone(struct placement_request *request, const char *value)
{
    return value_is_yes(value) ? request_bind_to(request, "core") : MPI_SUCCESS;
}

/* Without OMPI_MCA_ or PRTE_MCA_. */
static const struct {
    const char *names;
    int (*apply)(struct placement_request *request, const char *value);
} followed[] = {
    {"hwloc_base_binding_policy|hwloc_default_binding_policy|HYDRA_BINDING", request_bind_to},
    {"rmaps_base_mapping_policy|rmaps_default_mapping_policy|HYDRA_MAPPING", request_map_by},
    {"rmaps_base_ranking_policy|rmaps_default_ranking_policy", request_rank_by},
    {"hwloc_base_cpu_list|hwloc_base_cpu_set|hwloc_default_cpu_list", request_cpu_list},
    {"hwloc_base_use_hwthreads_as_cpus", count_hwthreads},
    {"rmaps_base_oversubscribe", allow_overload},
    {"rmaps_base_no_oversubscribe", forbid_overload},
    {"rmaps_rank_file_path|orte_rankfile", set_rank_file},
    {"mpi_paffinity_alone|opal_paffinity_alone", bind_if_alone},
    {"HYDRA_MEMBIND", request_membind},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_placing(const char *name)
{
    return starts_with(name, "hwloc_") || starts_with(name, "rmaps_") ||
           text_is_one_of(name,
                          "mca_base_envar_file_prefix|mca_base_param_files|"
                          "orte_default_hostfile|prte_default_hostfile|orte_set_default_slots|"
                          "prte_set_default_slots|HYDRA_HOST_FILE|HYDRA_ENV");
}

static void follow(const struct scope *scope, const char *variable, const char *name,
                   struct placement_request *request)
{
    const char *value = strchr(variable, '=') + 1;
    for (size_t i = 0; i < LENGTH_OF(followed); i++) {
        if (!text_is_one_of(name, followed[i].names))
            continue;
        struct placement_request changed = *request;
        int error = followed[i].apply(&changed, value);
        if (error)
            scope_warn(scope, variable, error_detail(error));
        else if (!request_is_like(request, &changed) || changed.must_not_overload ||
                 changed.rank_file)
            changed.source = variable;
        if (!error)
            *request = changed;
        return;
    }
    if (text_is_one_of(name, "hwloc_base_report_bindings|rmaps_base_display_map"))
        scope->options->reports_bindings |= value_is_yes(value);
    else if (is_placing(name))
        scope_warn(scope, variable, "Hearth has no such setting; docs/placement.md has its own");
}

static void read_variable(const struct scope *scope, const char *variable, void *request)
{
    bool is_mca = starts_with(variable, "OMPI_MCA_") || starts_with(variable, "PRTE_MCA_");
    if (!is_mca && !starts_with(variable, "HYDRA_"))
        return;
    char name[LONGEST_NAME];
    const char *start = variable + (is_mca ? strlen("OMPI_MCA_") : 0), *end = strchr(start, '=');
    if (!end || !end[1])
        return;
    snprintf(name, sizeof name, "%.*s", (int)(end - start), start);
    follow(scope, variable, name, request);
}

/* As under those MPIs, an option overrides the variable that stands for it. */
void foreign_add_to_request(const struct scope *scope, struct placement_request *request)
{
    struct placement_request said = {0}, before = *request;
    scope_visit(scope, read_variable, &said);
    if (request->rank_file)
        said = (struct placement_request){.has_memory = said.has_memory, .memory = said.memory};
    request_inherit(request, &said);
    if (request_is_like(request, &before) &&
        request->must_not_overload == before.must_not_overload &&
        request->rank_file == before.rank_file)
        request->source = before.source;
}

void foreign_export_variables(const struct scope *scope)
{
    const char *list = scope_value(scope, "OMPI_MCA_mca_base_env_list");
    const char *delimiter = scope_value(scope, "OMPI_MCA_mca_base_env_list_delimiter");
    if (!list)
        return;
    char *rest = options_own(scope->options, memory_copy_string(list));
    /* The list goes first, so that -x overrides it. */
    struct strings *variables = &scope->options->variables, given = *variables;
    *variables = (struct strings){0};
    for (char *item; (item = strsep(&rest, delimiter ? delimiter : ";"));)
        if (*item != '=' && strchr(item, '='))
            strings_append(variables, item);
    for (int i = 0; i < given.count; i++)
        strings_append(variables, given.items[i]);
    free(given.items);
}
