#include "launch/place/threads.h"

#include "base/memory.h"
#include "topo/limits.h"

#include <stdlib.h>

/* Neighbouring ranks often have the same CPUs, and are then counted together. */
static int end_of_run(const struct plan *plan, int first)
{
    int end = plan->cpus ? first + 1 : plan->size;
    while (end < plan->size && id_set_equals(&plan->cpus[end], &plan->cpus[first]))
        end++;
    return end;
}

/* By rank: its CPUs, where one that several ranks may use counts as a fraction. */
static double *measure_shares(const struct plan *plan)
{
    int last_cpu = 0;
    for (int first = 0; first < plan->size; first = end_of_run(plan, first))
        FOR_EACH_ID (cpu, plan_cpus(plan, first))
            last_cpu = (int)max64(last_cpu, cpu);
    int *users = memory_zeroed(last_cpu + 1, sizeof *users);
    double *shares = memory_zeroed(plan->size, sizeof *shares);
    for (int first = 0, end; first < plan->size; first = end) {
        end = end_of_run(plan, first);
        FOR_EACH_ID (cpu, plan_cpus(plan, first))
            users[cpu] += end - first;
    }
    for (int first = 0, end; first < plan->size; first = end) {
        double share = 1e-6; /* so that three thirds are not less than one */
        FOR_EACH_ID (cpu, plan_cpus(plan, first))
            share += 1.0 / users[cpu];
        end = end_of_run(plan, first);
        for (int rank = first; rank < end; rank++)
            shares[rank] = share;
    }
    free(users);
    return shares;
}

/* A rank's part of the cgroup's CPU quota, if there is one. */
static int quota_share(const struct plan *plan)
{
    if (plan->machine.is_simulated)
        return MAX_IDS;
    int quota = limits_usable_cpus();
    return quota < id_set_count(&plan->machine.usable) ? quota / plan->size : MAX_IDS;
}

/* Ranks that the default has placed get the same number, since the slowest sets the pace. */
static void choose_default_threads(struct plan *plan, const double *shares)
{
    double least = MAX_IDS, most = 0;
    for (int rank = 0; rank < plan->size; rank++) {
        if (!plan->threads[rank].is_asked && shares[rank] < least)
            least = shares[rank];
        if (!plan->threads[rank].is_asked && shares[rank] > most)
            most = shares[rank];
    }
    int quota = most >= 2 ? quota_share(plan) : 1;
    plan->default_threads = memory_zeroed(plan->size, sizeof *plan->default_threads);
    for (int rank = 0; rank < plan->size; rank++) {
        int threads = (int)min64((int)(plan->is_even ? least : shares[rank]), quota);
        if (plan->threads[rank].count)
            threads = (int)min64(threads, plan->threads[rank].count);
        threads = (int)max64(1, threads);
        if (!plan->threads[rank].is_asked && threads < id_set_count(plan_cpus(plan, rank)))
            plan->default_threads[rank] = threads;
    }
}

static void warn_of_too_many(struct plan *plan, const double *shares)
{
    int64_t total = 0;
    int worst = -1, cpus = id_set_count(&plan->machine.usable);
    bool has_threads = false;
    for (int rank = 0; rank < plan->size; rank++) {
        int asked = plan->threads[rank].is_asked ? plan->threads[rank].count : 1;
        total += asked;
        has_threads |= asked > 1;
        if (worst < 0 && asked > 1 && asked > shares[rank])
            worst = rank;
    }
    if (has_threads && total > cpus)
        plan_warn(
            plan,
            "OMP_NUM_THREADS gives the job %ld threads on %d CPU%s; lower it or -n, or unset it",
            (long)total, cpus, plural(cpus));
    else if (worst >= 0 && plan->cpus)
        plan_warn(
            plan,
            "OMP_NUM_THREADS gives rank %d %d threads, but its binding leaves it %.3g of CPUs "
            "%s; use --map-by slot:PE=%d, or no placement option",
            worst, plan->threads[worst].count, shares[worst], ID_LIST(&plan->cpus[worst]),
            plan->threads[worst].count);
}

/* OpenMP pins each rank's first thread to the first of its CPUs. */
static void warn_of_shared_places(struct plan *plan)
{
    struct id_set firsts = {0};
    if (plan->size > id_set_count(&plan->machine.usable))
        return;
    for (int rank = 0; rank < plan->size; rank++) {
        const struct id_set *cpus = plan_cpus(plan, rank);
        if (!plan->threads[rank].are_pinned || id_set_count(cpus) == 1)
            continue;
        if (id_set_has(&firsts, id_set_next(cpus, -1))) {
            plan_warn(
                plan,
                "OMP_PLACES, OMP_PROC_BIND, GOMP_CPU_AFFINITY or KMP_AFFINITY will pin threads of "
                "several ranks to the same of CPUs %s; use --map-by slot:PE=THREADS, or no "
                "placement option",
                ID_LIST(cpus));
            return;
        }
        id_set_add(&firsts, id_set_next(cpus, -1));
    }
}

void threads_fit(struct plan *plan)
{
    double *shares = measure_shares(plan);
    choose_default_threads(plan, shares);
    warn_of_too_many(plan, shares);
    warn_of_shared_places(plan);
    free(shares);
}
