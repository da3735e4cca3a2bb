#include "launch/options/environment.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void scope_visit(const struct scope *scope,
                 void (*visit)(const struct scope *, const char *variable, void *argument),
                 void *argument)
{
    char **const lists[] = {environ, scope->options->variables.items,
                            scope->options->parameters.items, scope->program->variables.items};
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        for (char **variable = lists[i]; variable && *variable; variable++)
            visit(scope, *variable, argument);
    /* As in: mpiexec env OMP_NUM_THREADS=4 ./program */
    char **word = scope->program->arguments.items;
    if (word && text_is_one_of(*word, "env|/usr/bin/env"))
        while (*++word && **word != '-' && strchr(*word, '='))
            visit(scope, *word, argument);
}

struct search {
    const char *name, *value;
    size_t length;
};

/* A name alone is what --unset-env leaves. */
static void compare_name(const struct scope *scope, const char *variable, void *argument)
{
    (void)scope;
    struct search *search = argument;
    if (*variable != *search->name || strncmp(variable, search->name, search->length) != 0)
        return;
    const char *end = variable + search->length;
    if (*end == '=' || !*end)
        search->value = *end && end[1] ? end + 1 : NULL;
}

const char *scope_value(const struct scope *scope, const char *name)
{
    struct search search = {name, NULL, strlen(name)};
    scope_visit(scope, compare_name, &search);
    return search.value;
}

bool value_is_yes(const char *value)
{
    return value && text_is_one_of(value, "1|yes|y|on|true|t|enable|enabled");
}

void scope_warn(const struct scope *scope, const char *variable, const char *reason)
{
    options_warn(scope->options, text_format("ignoring %.200s: %s", variable, reason));
}

/* Nested teams, as in "4,2", multiply. */
static int count_threads(const char *text)
{
    int64_t product = 1;
    for (char *end; text; text = *end == ',' ? end + 1 : NULL)
        product = min64(product * min64(max64(0, strtol(text, &end, 10)), MAX_IDS), MAX_IDS);
    return (int)product;
}

static bool pins_threads(const struct scope *scope)
{
    const char *bind = scope_value(scope, "OMP_PROC_BIND");
    const char *intel = scope_value(scope, "KMP_AFFINITY");
    if (intel && (strstr(intel, "compact") || strstr(intel, "scatter") ||
                  strstr(intel, "balanced") || strstr(intel, "explicit")))
        return true;
    if (bind)
        return !text_is_one_of(bind, "false");
    return scope_value(scope, "OMP_PLACES") || scope_value(scope, "GOMP_CPU_AFFINITY");
}

/* OMP_PROC_BIND=true is close in GCC's library and spread in LLVM's. */
static enum pin_pattern read_pin_pattern(const struct scope *scope)
{
    const char *bind = scope_value(scope, "OMP_PROC_BIND");
    const char *places = scope_value(scope, "OMP_PLACES");
    const char *intel = scope_value(scope, "KMP_AFFINITY");
    if ((places && !text_is_one_of(places, "cores|threads")) ||
        (intel && strstr(intel, "explicit")) || scope_value(scope, "GOMP_CPU_AFFINITY"))
        return PINNED_ANYWHERE;
    bool is_close = bind && text_is_one_of(bind, "close|primary|master");
    return (intel ? strstr(intel, "compact") != NULL : is_close) ? PINNED_PACKED : PINNED_SPREAD;
}

static struct threading read_threading(const struct scope *scope, int granted)
{
    static const char *const libraries[] = {"MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"};
    const char *asked = scope_value(scope, "OMP_NUM_THREADS");
    struct threading threads = {.count = asked ? count_threads(asked) : granted,
                                .is_asked = asked != NULL,
                                .are_pinned = pins_threads(scope)};
    if (threads.are_pinned)
        threads.pattern = read_pin_pattern(scope);
    for (size_t i = 0; i < LENGTH_OF(libraries) && !asked; i++) {
        const char *value = scope_value(scope, libraries[i]);
        if (value && count_threads(value) > max64(1, threads.count))
            threads.count = count_threads(value);
    }
    if (threads.pattern == PINNED_SPREAD && threads.count == 1)
        threads.pattern = PINNED_PACKED;
    return threads;
}

static int choose_size(const struct options *options, const struct placement_request *request,
                       struct allocation allocation)
{
    if (options->ranks_per_host)
        return options->ranks_per_host;
    if (request->ranks_per_object || request->rank_file)
        return 0;
    if (options->hosts.slots)
        return options->hosts.slots;
    bool tasks_are_cores = request->cores_per_rank > 1 && allocation.cpus_per_task <= 1;
    return tasks_are_cores || request->core_list ? 0 : allocation.tasks;
}

static void read_variables(const struct scope *scope, struct placement_request *request,
                           struct allocation allocation)
{
    struct options *options = scope->options;
    request->threads = read_threading(scope, 0);
    intel_add_to_request(scope, request);
    foreign_add_to_request(scope, request);
    if (!request->size)
        request->size = choose_size(options, request, allocation);
}

struct placement_request *options_make_requests(struct options *options, bool is_spawned)
{
    int count = options->program_count, size = 0;
    struct placement_request *requests = memory_zeroed(count, sizeof *requests);
    struct allocation allocation = is_spawned ? (struct allocation){0} : allocation_read(options);
    if (!is_spawned)
        foreign_export_variables(&(struct scope){options, options->programs});
    for (int i = 0; i < count; i++) {
        const struct program *program = &options->programs[i];
        if (program->placement)
            requests[i] = *program->placement;
        request_inherit(&requests[i], &options->placement);
        requests[i].size = program->count;
        if (!is_spawned)
            read_variables(&(struct scope){options, program}, &requests[i], allocation);
        size += requests[i].size;
        if (requests[i].rank_file)
            requests->rank_file = requests[i].rank_file;
    }
    /* `sbatch -c 32` and then `mpiexec -n 32` means that the ranks share those CPUs. */
    int granted = size && size <= allocation.tasks ? allocation.cpus_per_task : 0;
    for (int i = 0; i < count; i++) {
        requests[i].threads =
            read_threading(&(struct scope){options, &options->programs[i]}, granted);
        requests[i].rank_file = requests->rank_file;
    }
    requests->shm_placement = options->placement.shm_placement;
    requests->shm_node = options->placement.shm_node;
    return requests;
}
