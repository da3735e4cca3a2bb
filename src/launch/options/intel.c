/* Intel MPI's pinning variables. A *domain* is the CPUs of one rank, and the *order* tells how
 * ranks take domains. What is not followed is warned of. */
#include "launch/options/environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/place/cpu_list.h"

#include <stdlib.h>
#include <string.h>

#define FOLLOWED                                                                                   \
    "I_MPI_PIN|I_MPI_PIN_DOMAIN|I_MPI_PIN_ORDER|I_MPI_PIN_PROCESSOR_LIST|"                         \
    "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST"
#define DIFFERENT "Hearth has no such setting; docs/placement.md has its own"

static struct target at_level(enum level level)
{
    return (struct target){TARGET_LEVEL, level};
}

static int refuse(void)
{
    return fail(MPI_ERR_ARG,
                "Hearth does not know this form; docs/placement.md lists those it does");
}

/* "[3,c]": a hexadecimal mask of CPUs for each rank. */
static int read_masks(const struct scope *scope, const char *text,
                      struct placement_request *request)
{
    char *list = memory_copy_string("");
    for (size_t length; *text++ != ']'; text += length) {
        text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
        length = strspn(text, "0123456789abcdefABCDEF");
        if (!length || length > MAX_IDS / 4 || !text[length] || !strchr(",]", text[length])) {
            free(list);
            return refuse();
        }
        struct id_set cpus = {0};
        for (int cpu = 0; cpu < 4 * (int)length; cpu++)
            if (strtol((char[]){text[length - 1 - cpu / 4], '\0'}, NULL, 16) >> cpu % 4 & 1)
                id_set_add(&cpus, cpu);
        char item[ID_LIST_BYTES], *before = list;
        for (char *comma = id_set_format(&cpus, item, sizeof item); (comma = strchr(comma, ','));)
            *comma = '+';
        list = text_format("%s%s%s", before, *before ? "," : "", item);
        free(before);
    }
    request->bind.kind = TARGET_CPU_LIST;
    request->cpu_list = options_own(scope->options, list);
    return MPI_SUCCESS;
}

static int read_domain(const struct scope *scope, const char *text,
                       struct placement_request *request)
{
    static const char *const shapes[LEVELS] = {"",     "core|cache1", "cache2", "cache3|cache",
                                               "numa", "socket|sock"};
    if (*text == '[')
        return read_masks(scope, text, request);
    char size[16];
    const char *layout = strchr(text, ':');
    snprintf(size, sizeof size, "%.*s", (int)strcspn(text, ":"), text);
    if (layout && !text_is_one_of(layout, ":compact"))
        return refuse();
    for (enum level level = LEVEL_CORE; level < LEVELS; level++)
        if (text_is_one_of(size, shapes[level]))
            request->bind = at_level(level);
    int cpus = text_is_one_of(size, "omp") ? request->threads.count : 0;
    if (cpus || text_to_number(size, 1, MAX_IDS, &cpus)) {
        request->cores_per_rank = cpus;
        request->counts_hwthreads = request->may_overload = true;
    } else if (text_is_one_of(size, "auto|omp")) {
        request->bind.kind = TARGET_SHARE;
    } else if (text_is_one_of(size, "node")) {
        request->bind.kind = TARGET_NONE;
    } else if (!request->bind.kind) {
        return refuse();
    }
    return MPI_SUCCESS;
}

static int read_processor_list(const struct scope *scope, const char *text,
                               struct placement_request *request)
{
    if (text_is_one_of(text, "all|allcores|allsocks")) {
        request->map = at_level(text_is_one_of(text, "all")        ? LEVEL_HWTHREAD
                                : text_is_one_of(text, "allcores") ? LEVEL_CORE
                                                                   : LEVEL_PACKAGE);
        return MPI_SUCCESS;
    }
    int cpus[MAX_IDS], count = strchr(text, ':') ? 0 : cpu_list_read(text, cpus);
    if (!count)
        return refuse();
    char *list = options_own(scope->options, memory_zeroed(count, sizeof ",4095")), *end = list;
    for (int i = 0; i < count; i++)
        end += snprintf(end, sizeof ",4095", "%s%d", i ? "," : "", cpus[i]);
    request->bind.kind = TARGET_CPU_LIST;
    request->cpu_list = list;
    return MPI_SUCCESS;
}

/* The default order, bunch, gives each package an equal block of ranks. */
static int read_order(const struct scope *scope, const char *text,
                      struct placement_request *request)
{
    (void)scope;
    bool has_domains = request->bind.kind == TARGET_LEVEL || request->cores_per_rank;
    if (!text_is_one_of(text, has_domains ? "bunch|scatter|compact" : "bunch"))
        return refuse();
    if (!has_domains)
        return MPI_SUCCESS;
    request->may_span = true;
    request->map = at_level(LEVEL_PACKAGE);
    if (text_is_one_of(text, "compact"))
        request->map.kind = TARGET_MACHINE;
    request->numbering = text_is_one_of(text, "bunch") ? NUMBER_IN_BLOCKS : NUMBER_AS_MAPPED;
    return MPI_SUCCESS;
}

static int read_exclusions(const struct scope *scope, const char *text,
                           struct placement_request *request)
{
    (void)scope;
    return id_set_parse(&request->excluded_cpus, text) ? MPI_SUCCESS : refuse();
}

/* Returns whether the variable is set and could be followed. */
static bool follow(const struct scope *scope, const char *name,
                   int (*read)(const struct scope *, const char *, struct placement_request *),
                   struct placement_request *request)
{
    const char *value = scope_value(scope, name);
    if (!value)
        return false;
    struct placement_request changed = *request;
    const char *variable = value - strlen(name) - 1;
    int error = read(scope, value, &changed);
    if (error) {
        scope_warn(scope, variable, error_detail(error));
        return false;
    }
    *request = changed;
    if (!request->source)
        request->source = variable;
    return true;
}

static int read_switch(const struct scope *scope, const char *text,
                       struct placement_request *request)
{
    (void)scope;
    if (text_is_one_of(text, "0|no|off|disable"))
        request->bind.kind = TARGET_NONE;
    else if (!value_is_yes(text))
        return refuse();
    return MPI_SUCCESS;
}

static int read_per_host(const struct scope *scope, const char *text,
                         struct placement_request *request)
{
    (void)request;
    int ranks;
    if (!text_to_number(text, 1, MAX_RANKS, &ranks))
        return fail(MPI_ERR_ARG, "give a number of ranks from 1 to %d, or use -n", MAX_RANKS);
    if (!scope->options->ranks_per_host)
        scope->options->ranks_per_host = ranks;
    return MPI_SUCCESS;
}

static void warn_of_others(const struct scope *scope, const char *variable, void *unused)
{
    (void)unused;
    char name[48];
    if (strncmp(variable, "I_MPI_", strlen("I_MPI_")) != 0)
        return;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
    bool pins = strstr(name, "I_MPI_PIN") == name || strstr(name, "I_MPI_BIND_") == name;
    if ((pins && !text_is_one_of(name, FOLLOWED)) ||
        text_is_one_of(name, "I_MPI_HBW_POLICY|I_MPI_HYDRA_HOST_FILE|I_MPI_HYDRA_ENV"))
        scope_warn(scope, variable, DIFFERENT);
}

void intel_add_to_request(const struct scope *scope, struct placement_request *request)
{
    struct placement_request said = {.threads = request->threads};
    follow(scope, "I_MPI_PERHOST", read_per_host, &(struct placement_request){0});
    scope_visit(scope, warn_of_others, NULL);
    bool is_switched = follow(scope, "I_MPI_PIN", read_switch, &said);
    if (said.bind.kind != TARGET_NONE) {
        said.source = NULL;
        if (follow(scope, "I_MPI_PIN_DOMAIN", read_domain, &said))
            read_order(scope, "bunch", &said);
        else if (!follow(scope, "I_MPI_PIN_PROCESSOR_LIST", read_processor_list, &said) &&
                 is_switched)
            said.bind.kind = TARGET_SHARE;
        follow(scope, "I_MPI_PIN_ORDER", read_order, &said);
        follow(scope, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", read_exclusions, &said);
    }
    if (!request_is_explicit(request))
        request_inherit(request, &said);
    else if (said.source)
        scope_warn(scope, said.source, "the command line places the ranks");
}
