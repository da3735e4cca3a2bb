#include "tool/sweep/candidates.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/options/options.h"
#include "launch/place/limit.h"
#include "launch/place/plan.h"
#include "topo/limits.h"

#include <stdlib.h>
#include <string.h>

struct maker {
    struct sweep *sweep;
    const struct machine *whole, *machine; /* before and after options such as --cpu-set */
    bool has_threads;
    int cores, cpus;
    struct strings lines; /* options for mpiexec, separated by spaces */
    struct strings plans; /* what each line comes to */
    char *refusal;        /* of the first line that was impossible */
};

static char *describe_plan(const struct plan *plan, int threads)
{
    char *text = NULL, list[ID_LIST_BYTES];
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        die("out of memory");
    fprintf(out, "%d", threads);
    for (int rank = 0; rank < plan->size; rank++) {
        fprintf(out, " %s", id_set_format(plan_cpus(plan, rank), list, sizeof list));
        memory_policy_format(plan_memory(plan, rank), list, sizeof list);
        fprintf(out, "/%s", list);
    }
    fclose(out);
    return text;
}

static struct strings common_words(const struct sweep *sweep)
{
    struct strings words = {0};
    for (int i = 0; i < sweep->common.count; i++)
        strings_append(&words, sweep->common.items[i]);
    return words;
}

/* Shares its tables with `whole`. If the options are impossible, work_out will tell why. */
static struct machine narrow_machine(const struct sweep *sweep, const struct machine *whole)
{
    struct strings words = common_words(sweep);
    strings_append(&words, *sweep->command);
    struct options options;
    struct plan plan = {.machine = *whole};
    int error = options_parse(&options, words.items);
    struct placement_request *requests = error ? NULL : options_make_requests(&options, false);
    if (error || limit_apply(&plan, requests))
        plan.machine = *whole;
    strings_free(&plan.warnings);
    options_free(&options);
    free(requests);
    free(words.items);
    return plan.machine;
}

/* NULL if mpiexec would refuse the line. */
static char *work_out(struct maker *maker, const char *line, int threads)
{
    struct strings words = common_words(maker->sweep);
    char *copy = memory_copy_string(line), *description = NULL;
    for (char *rest = copy; rest;)
        strings_append(&words, strsep(&rest, " "));
    strings_append(&words, *maker->sweep->command);
    struct options options;
    struct plan plan = {.machine = *maker->whole};
    int error = options_parse(&options, words.items);
    struct placement_request *requests = error ? NULL : options_make_requests(&options, false);
    if (!error && !(error = plan_make(&plan, requests, 1)))
        description = describe_plan(&plan, threads);
    if (error && !maker->refusal)
        maker->refusal = memory_copy_string(error_detail(error));
    plan.machine = (struct machine){0};
    plan_free(&plan);
    options_free(&options);
    free(requests);
    free(words.items);
    free(copy);
    return description;
}

/* Takes over the line. */
static void offer(struct maker *maker, char *line, int threads)
{
    char *plan = work_out(maker, line, threads);
    bool is_new = plan;
    for (int i = 0; is_new && i < maker->plans.count; i++)
        is_new = strcmp(plan, maker->plans.items[i]) != 0;
    if (is_new) {
        strings_append(&maker->plans, plan);
        strings_append(&maker->lines, sweep_own(maker->sweep, line));
    } else {
        free(plan);
        free(line);
    }
}

static bool has_faster_memory(const struct machine *machine)
{
    int64_t plain = 0, other = 0;
    for (int i = 0; i < machine->node_count; i++) {
        int64_t *most = machine->nodes[i].has_cpus ? &plain : &other;
        *most = max64(*most, machine->nodes[i].bandwidth);
    }
    return other > plain;
}

static void offer_shape(struct maker *maker, int ranks, int threads)
{
    const struct machine *machine = maker->machine;
    char *shape = maker->has_threads ? text_format("-n %d -x OMP_NUM_THREADS=%d", ranks, threads)
                                     : text_format("-n %d", ranks);
    const char *unit = ranks * threads > maker->cores ? ":hwtcpus" : "";
    offer(maker, memory_copy_string(shape), threads);
    offer(maker, text_format("%s --map-by slot:PE=%d%s", shape, threads, unit), threads);
    if (ranks > 1 && 4 * ranks * threads <= 3 * maker->cores)
        offer(maker,
              text_format("%s --map-by %s:PE=%d --rank-by fill", shape,
                          machine_count(machine, LEVEL_L3) >= machine_count(machine, LEVEL_NUMA) &&
                                  threads * machine_count(machine, LEVEL_L3) <= maker->cores
                              ? "l3cache"
                              : "numa",
                          threads),
              threads);
    struct id_set homes = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    /* A rank within one node does best on that node's memory. */
    if (ranks < id_set_count(&homes))
        offer(maker, text_format("%s --membind interleave:%s", shape, ID_LIST(&homes)), threads);
    if (has_faster_memory(machine))
        offer(maker, text_format("%s --membind high-bandwidth", shape), threads);
    free(shape);
}

static void offer_ranks(struct maker *maker, int ranks)
{
    if (!maker->has_threads) {
        offer_shape(maker, ranks, 1);
        return;
    }
    offer_shape(maker, ranks, (int)max64(1, maker->cores / ranks));
    if (maker->cpus / ranks > maker->cores / ranks)
        offer_shape(maker, ranks, maker->cpus / ranks);
}

/* A program that waits for memory may be as fast on half of the cores, or faster. */
static void offer_rank_counts(struct maker *maker)
{
    static const enum level levels[] = {LEVEL_L3, LEVEL_NUMA, LEVEL_PACKAGE};
    int half = (int)max64(1, maker->cores / 2);
    offer_ranks(maker, maker->cores);
    offer_shape(maker, maker->cpus, 1);
    offer_shape(maker, half, 1);
    if (!maker->has_threads)
        return;
    offer_ranks(maker, half);
    offer_ranks(maker, (int)max64(1, maker->cores / 4));
    for (size_t i = 0; i < LENGTH_OF(levels); i++)
        offer_ranks(maker,
                    (int)max64(1, min64(maker->cores, machine_count(maker->machine, levels[i]))));
    offer_ranks(maker, 1);
}

static int offer_given_counts(struct maker *maker, const struct strings *values)
{
    for (int i = 0, ranks, threads; i < values->count; i++) {
        if (sweep_read_pair(values->items[i], &ranks, &threads)) {
            maker->has_threads = true;
            offer_shape(maker, ranks, threads);
        } else if (text_to_number(values->items[i], 1, MAX_RANKS, &ranks)) {
            offer_ranks(maker, ranks);
        } else {
            return fail(MPI_ERR_ARG, "with --auto, -n takes numbers such as 8 or 8x2, not '%.40s'",
                        values->items[i]);
        }
    }
    return MPI_SUCCESS;
}

int candidates_add(struct sweep *sweep, const struct machine *whole, bool has_threads)
{
    const struct machine narrowed = narrow_machine(sweep, whole), *machine = &narrowed;
    int most = machine->is_simulated ? MAX_IDS : limits_usable_cpus();
    struct maker maker = {.sweep = sweep,
                          .whole = whole,
                          .machine = machine,
                          .has_threads = has_threads,
                          .cores = (int)min64(machine_count(machine, LEVEL_CORE), most),
                          .cpus = (int)min64(id_set_count(&machine->usable), most)};
    struct axis *axis = sweep->axes;
    while (axis < sweep->axes + sweep->axis_count && !axis_counts_ranks(axis))
        axis++;
    int error = MPI_SUCCESS;
    if (axis < sweep->axes + sweep->axis_count) {
        error = offer_given_counts(&maker, &axis->values);
    } else {
        offer_rank_counts(&maker);
        axis = sweep_new_axis(sweep);
    }
    free(axis->values.items);
    *axis = (struct axis){.values = maker.lines};
    if (!error && !maker.lines.count)
        error = fail(MPI_ERR_ARG, "--auto finds no way to run: %s", maker.refusal);
    strings_free(&maker.plans);
    free(maker.refusal);
    return error;
}
