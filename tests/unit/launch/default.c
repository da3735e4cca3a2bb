/* The rules of the default placement, for every number of ranks on each kind of machine.
 * Arguments name further machines to try, as XML files. */
#include "planning.h"

static struct machine machine;
static int cores, cpus;
static char **xml_files;

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("%s, with %d ranks of %d threads on %s", #condition, plan->size,              \
                     plan->threads->count,                                                         \
                     getenv(getenv("HWLOC_XMLFILE") ? "HWLOC_XMLFILE" : "HWLOC_SYNTHETIC"));       \
    } while (0)

static struct plan place(int size, struct threading threads, const struct load *others)
{
    struct plan plan = {.machine = machine};
    if (others)
        plan.load = *others;
    struct placement_request request = {.size = size, .threads = threads};
    assert_int_equal(plan_make(&plan, &request, 1), MPI_SUCCESS);
    return plan;
}

static void forget(struct plan *plan)
{
    plan->machine = (struct machine){0};
    plan_free(plan);
}

static int count(enum level level, const struct id_set *set)
{
    struct id_set objects = machine_objects_of(&machine, level, set);
    return id_set_count(&objects);
}

static int first_row(const struct id_set *set)
{
    int row = 0;
    while (!id_set_has(set, machine.threads[row].cpu))
        row++;
    return row;
}

static void check_order_and_threads(const struct plan *plan)
{
    int threads = 0;
    for (int rank = 0; rank < plan->size; rank++) {
        const struct id_set *own = plan_cpus(plan, rank);
        REQUIRE(id_set_count(own) && id_set_includes(&machine.usable, own));
        REQUIRE(!rank || first_row(plan_cpus(plan, rank - 1)) <= first_row(own));
        threads += plan->default_threads[rank] ? plan->default_threads[rank] : id_set_count(own);
    }
    REQUIRE(plan->threads->is_asked || threads <= max64(cpus, plan->size));
}

/* No set of CPUs has more ranks than cores, or with more ranks than cores is left short. */
static void check_no_stacking(const struct plan *plan)
{
    int covered = 0;
    for (int first = 0, end = 0; first < plan->size; first = end) {
        const struct id_set *own = plan_cpus(plan, first);
        while (end < plan->size && id_set_equals(plan_cpus(plan, end), own))
            end++;
        REQUIRE(plan->size > cores || end - first <= count(LEVEL_CORE, own));
        REQUIRE(plan->size > cpus || end - first <= id_set_count(own));
        covered += (int)min64(end - first, count(LEVEL_CORE, own));
    }
    REQUIRE(covered == min64(plan->size, cores));
}

/* A node has two ranks fewer than another only if it is full. */
static void check_nodes_are_even(const struct plan *plan)
{
    struct id_set nodes = machine_objects_of(&machine, LEVEL_NUMA, &machine.usable);
    int most = 0, fewest = MAX_IDS;
    FOR_EACH_ID (node, &nodes) {
        struct id_set own = machine_cpus_of(&machine, LEVEL_NUMA, node);
        if (count(LEVEL_PACKAGE, &own) > 1)
            return;
        int ranks = 0;
        for (int rank = 0; rank < plan->size; rank++) {
            struct id_set shared = own;
            id_set_intersect(&shared, plan_cpus(plan, rank));
            ranks += id_set_count(&shared) > 0;
        }
        most = (int)max64(most, ranks);
        if (ranks < count(LEVEL_CORE, &own))
            fewest = (int)min64(fewest, ranks);
    }
    REQUIRE(most - fewest <= 1);
}

static bool has_l3_of_two_cores(void)
{
    struct id_set caches = machine_objects_of(&machine, LEVEL_L3, &machine.usable);
    bool has = false;
    FOR_EACH_ID (cache, &caches) {
        struct id_set own = machine_cpus_of(&machine, LEVEL_L3, cache);
        has |= count(LEVEL_CORE, &own) >= 2;
    }
    return has;
}

static void check_plain(const struct plan *plan)
{
    check_order_and_threads(plan);
    check_no_stacking(plan);
    for (int rank = 0; rank < plan->size && 2 * plan->size > cores; rank++)
        REQUIRE(count(LEVEL_L3, plan_cpus(plan, rank)) <= 1);
    if (plan->size == 2 && has_l3_of_two_cores()) {
        struct id_set both = *plan_cpus(plan, 0);
        id_set_unite(&both, plan_cpus(plan, 1));
        REQUIRE(count(LEVEL_L3, &both) == 1);
    }
    if (plan->size > 2 && plan->size <= cores)
        check_nodes_are_even(plan);
    REQUIRE(!plan->warnings.count);
}

static void check_pinned(const struct plan *plan)
{
    int threads = (int)max64(1, plan->threads->count), cpu_sum = 0, core_sum = 0;
    struct id_set all = {0};
    check_order_and_threads(plan);
    for (int rank = 0; rank < plan->size; rank++) {
        const struct id_set *own = plan_cpus(plan, rank);
        id_set_unite(&all, own);
        cpu_sum += id_set_count(own);
        core_sum += count(LEVEL_CORE, own);
        REQUIRE(plan->size * threads > cores || count(LEVEL_CORE, own) >= threads);
        REQUIRE(plan->size * threads > cpus || id_set_count(own) >= threads);
        REQUIRE(threads > 1 || !plan->threads->count || 2 * plan->size <= cores ||
                count(LEVEL_L3, own) <= 1);
    }
    REQUIRE(plan->size > cpus || cpu_sum == id_set_count(&all));
    REQUIRE(core_sum == count(LEVEL_CORE, &all) || count(LEVEL_CORE, &all) == cores);
    REQUIRE(plan->warnings.count == (threads > 1 && plan->size * threads > cpus));
}

/* Jobs that fit the machine together never have more ranks than cores within any rank's CPUs. */
static void check_jobs_side_by_side(int size, struct threading threads)
{
    struct load load = {0};
    for (int jobs = 1; jobs * size * max64(1, threads.count) <= cores; jobs++) {
        struct plan made = place(size, threads, &load), *plan = &made;
        load = plan->load;
        FOR_EACH_ID (cpu, &machine.usable)
            REQUIRE(load.on_cpu[cpu] <= 1);
        struct id_set idle = load_cpus_up_to(&load, &machine, 0);
        REQUIRE(!plan->cpus || cores - count(LEVEL_CORE, &idle) >= size * max64(1, threads.count));
        for (int rank = 0; rank < size && threads.pattern != PINNED_PACKED; rank++) {
            struct id_set unclaimed = idle;
            id_set_intersect(&unclaimed, plan_cpus(plan, rank));
            REQUIRE(!id_set_count(&unclaimed));
        }
        forget(plan);
    }
}

static void check_machine(void)
{
    assert_int_equal(machine_read(&machine), MPI_SUCCESS);
    cores = machine_count(&machine, LEVEL_CORE);
    cpus = id_set_count(&machine.usable);
    for (int size = 1; size <= cpus + 3; size++) {
        struct plan plan = place(size, (struct threading){0}, NULL);
        check_plain(&plan);
        forget(&plan);
        for (int threads = 0; threads <= 12 && size * (threads - 1) <= cpus; threads++) {
            plan = place(size, (struct threading){threads, threads > 0, .are_pinned = true}, NULL);
            check_pinned(&plan);
            forget(&plan);
        }
    }
    for (int size = 1; size <= 7; size++) {
        check_jobs_side_by_side(size, (struct threading){0});
        check_jobs_side_by_side(size, (struct threading){2, true, .are_pinned = true});
        check_jobs_side_by_side(size,
                                (struct threading){2, true, .are_pinned = true, PINNED_SPREAD});
    }
    machine_free(&machine);
}

UNIT_TEST(synthetic_machines)
{
    static const char *const descriptions[] = {
        "package:2 [numa] l3:8 core:8 pu:2(indexes=2*128:1*2)",
        "package:2 numa:4 l3:3 core:3 pu:1",
        "package:2 l3:1 group:2 [numa(indexes=0,2,1,3)] core:7 pu:2", /* sub-NUMA clustering */
        "[numa] package:2 [numa] [numa] l3:1 core:6 pu:4",            /* memory-only nodes */
        "package:1 l3:2 core:6 pu:2",
        "package:2 [numa] l3:4 core:2 pu:4",
        "package:4 [numa] core:3 pu:1",
        "core:5 pu:1",
    };
    for (size_t i = 0; i < LENGTH_OF(descriptions); i++) {
        use_synthetic(descriptions[i]);
        check_machine();
    }
}

UNIT_TEST(hybrid_cores)
{
    use_recording("package:1 l3:1 core:12 pu:2", "0-8,10,12,14,16,18,20,22", "0-7");
    check_machine();
    use_recording("package:1 l3:2 core:6 pu:2", "0-7,12-23", "0-7");
    check_machine();
}

UNIT_TEST(restricted_cpusets)
{
    uint64_t seed = 20;
    for (int round = 0; round < 30; round++) {
        struct id_set allowed = {0};
        char list[ID_LIST_BYTES];
        for (uint32_t left = 1 + unit_random(&seed, 60); left > 0; left--)
            id_set_add(&allowed, (int)unit_random(&seed, 48));
        use_recording("package:2 numa:2 l3:2 core:3 pu:2",
                      id_set_format(&allowed, list, sizeof list), NULL);
        check_machine();
    }
}

UNIT_TEST(recorded_machines)
{
    unsetenv("HWLOC_SYNTHETIC");
    setenv("HWLOC_XMLFILE", *xml_files++, true);
    check_machine();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(synthetic_machines),
                                       cmocka_unit_test(hybrid_cores),
                                       cmocka_unit_test(restricted_cpusets)};
    const struct CMUnitTest of_file[] = {cmocka_unit_test(recorded_machines)};
    int failures = argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
    for (xml_files = argv + 1; *xml_files;)
        failures += cmocka_run_group_tests(of_file, NULL, NULL);
    return failures;
}
