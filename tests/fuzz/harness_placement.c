#include "harness.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/place/plan.h"

#include <stdlib.h>

enum { NODES = 4, CORES = 8, THREADS = 2 * CORES };

/* Two packages of two nodes of two cores. One core and one other thread may not be used. */
static struct machine made_up_machine(void)
{
    struct machine machine = {.is_simulated = true,
                              .thread_count = THREADS,
                              .node_count = NODES,
                              .threads = memory_zeroed(THREADS, sizeof *machine.threads),
                              .nodes = memory_zeroed(NODES, sizeof *machine.nodes)};
    for (int i = 0; i < THREADS; i++)
        machine.threads[i] = (struct hwthread){.cpu = i / 2 + i % 2 * CORES,
                                               .object = {i, i / 2, i / 2, i / 4, i / 4, i / 8}};
    for (int i = 0; i < NODES; i++) {
        machine.nodes[i] = (struct numa_node){
            .id = i, .has_cpus = true, .distances = memory_zeroed(NODES, sizeof i)};
        for (int j = 0; j < NODES; j++)
            machine.nodes[i].distances[j] = 10 + 5 * (i ^ j);
    }
    id_set_parse(&machine.usable, "0-6,8-13");
    return machine;
}

static void check_plan(const struct plan *plan, int size)
{
    assert(plan->size >= 1 && plan->size <= MAX_RANKS && (!size || plan->size == size));
    for (int rank = 0; rank < plan->size; rank++) {
        assert(id_set_next(plan_cpus(plan, rank), -1) >= 0);
        assert(id_set_includes(&plan->machine.usable, plan_cpus(plan, rank)));
    }
}

static int place(struct options *options)
{
    for (int i = 0; i < options->program_count; i++)
        assert(options->action != ACTION_RUN || options->programs[i].arguments.count > 0);
    struct plan plan = {.machine = made_up_machine()};
    struct placement_request *requests = options_make_requests(options, false);
    int error = plan_make(&plan, requests, options->program_count), size = 0;
    for (int i = 0; i < options->program_count; i++)
        size += requests[i].size;
    if (!error)
        check_plan(&plan, size);
    free(requests);
    plan_free(&plan);
    return error;
}

int parse_and_place(char **words)
{
    struct options options;
    int error = options_parse(&options, words);
    if (!error)
        error = place(&options);
    options_free(&options);
    return error;
}
