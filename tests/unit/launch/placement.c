/* Command lines and variables, worked out on described machines. */
#include "planning.h"

/* Numbered as Linux does: core c has CPUs c and c + 8. */
#define TWO_SOCKETS "package:2 [numa] l3:1 l2:4 core:1 pu:2(indexes=2*8:1*2)"
#define EIGHT_NODES "package:2 numa:4 l3:2 core:2 pu:1"

static void describe(const struct plan *plan, FILE *out)
{
    char policy[80];
    for (int rank = 0; rank < plan->size; rank++) {
        fprintf(out, "%s%s", rank ? " " : "", plan->cpus ? ID_LIST(&plan->cpus[rank]) : "free");
        if (plan->memory) {
            memory_policy_format(&plan->memory[rank], policy, sizeof policy);
            fprintf(out, "/%s", policy);
        }
    }
}

static char warnings[KIB];

static void note_warnings(const struct strings *list)
{
    for (int i = 0; i < list->count; i++)
        snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n",
                 list->items[i]);
}

/* Each rank's CPUs and memory policy, or the refusal. The line may start with variables. */
static char *outcome(const char *command_line)
{
    static char text[KIB];
    char line[KIB], *words[32] = {0}, *rest = line;
    int variables = 0;
    snprintf(line, sizeof line, "%s program", command_line);
    for (int i = 0; rest; i++)
        words[i] = strsep(&rest, " ");
    while (*words[variables] != '-' && strchr(words[variables], '='))
        putenv(words[variables++]);
    struct options options;
    struct plan plan = {0};
    int error = options_parse(&options, words + variables);
    if (!error)
        error = machine_read(&plan.machine);
    if (!error) {
        struct placement_request *requests = options_make_requests(&options, false);
        error = plan_make(&plan, requests, options.program_count);
        free(requests);
    }
    *warnings = '\0';
    note_warnings(&options.warnings);
    note_warnings(&plan.warnings);
    while (variables-- > 0) {
        char name[80];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(words[variables], "="), words[variables]);
        unsetenv(name);
    }
    FILE *out = fmemopen(text, sizeof text, "w");
    if (error)
        fprintf(out, "refused: %s", error_detail(error));
    else
        describe(&plan, out);
    fclose(out);
    plan_free(&plan);
    options_free(&options);
    return text;
}

#define PLACES(command_line, expected)                                                             \
    do {                                                                                           \
        assert_string_equal(outcome(command_line), expected);                                      \
        assert_string_equal(warnings, "");                                                         \
    } while (0)

#define WARNS(command_line, expected, warning)                                                     \
    do {                                                                                           \
        assert_string_equal(outcome(command_line), expected);                                      \
        if (!strstr(warnings, warning))                                                            \
            fail_msg("'%s' warned of '%s'", command_line, warnings);                               \
    } while (0)

#define REFUSES(command_line, reason)                                                              \
    do {                                                                                           \
        const char *said = outcome(command_line);                                                  \
        if (strstr(said, "refused: ") != said || !strstr(said, reason))                            \
            fail_msg("'%s' gave '%s'", command_line, said);                                        \
    } while (0)

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

UNIT_TEST(two_sockets_with_smt)
{
    use_synthetic(TWO_SOCKETS);
    PLACES("-n 3 --map-by core", "0,8 1,9 2,10");
    PLACES("-n 3 -bind-to core", "0,8 1,9 2,10");
    PLACES("-n 3 --map-by hwthread", "0 8 1");
    PLACES("-n 9 --map-by core --bind-to hwthread", "0 1 2 3 4 5 6 7 8");
    PLACES("-n 2 --map-by l2cache", "0,8 1,9");
    PLACES("-n 3 --map-by socket", "0-3,8-11 4-7,12-15 0-3,8-11");
    PLACES("-n 5 --map-by numa --bind-to core", "0,8 4,12 1,9 5,13 2,10");
    PLACES("-n 5 --map-by numa --bind-to core --rank-by fill", "0,8 1,9 2,10 4,12 5,13");
    PLACES("-n 2 --map-by core --bind-to package", "0-3,8-11 0-3,8-11");
    PLACES("-n 2 --map-by core --bind-to none", "free free");
    PLACES("-n 3 --map-by numa:PE=2", "0-1,8-9 4-5,12-13 2-3,10-11");
    PLACES("-n 2 --map-by core:pe=3", "0-2,8-10 3-5,11-13");
    PLACES("-n 2 -bind-to core:2", "0-1,8-9 2-3,10-11");
    PLACES("-n 2 --map-by slot:PE=3 --use-hwthread-cpus", "0-1,8 2,9-10");
    PLACES("--map-by ppr:2:package --bind-to core", "0,8 1,9 4,12 5,13");
    PLACES("--map-by ppr:1:numa:PE=2", "0-1,8-9 4-5,12-13");
    PLACES("--map-by numa:PE=4", "0-3,8-11 4-7,12-15");
    PLACES("--bind-to none", "free free free free free free free free");
    WARNS("-n 3 --cpu-set 2,3,10 --bind-to core", "2,10 3 2,10", "use --cpu-list 2-3");
    PLACES("-n 2 --cpu-set 1-2", "1-2 1-2");
    PLACES("-n 3 --map-by numa:PE=4 --oversubscribe", "0-3,8-11 4-7,12-15 0-3,8-11");
}

UNIT_TEST(the_spellings_of_mpich)
{
    use_synthetic(EIGHT_NODES);
    PLACES("-n 2 -bind-to numa:2", "0-7 8-15");
    PLACES("-n 2 -map-by l3dcache:3", "0-5 6-11");
    PLACES("-n 2 -bind-to socket:1", "0-15 16-31");
    PLACES("-n 3 -bind-to numa:2 -map-by socket", "0-7 16-23 8-15");
    REFUSES("-n 2 -bind-to socket:2", "need 4 packages, but there are 2");
    PLACES("-n 4 -bind-to user:0+2,9,4-5", "0,2 9 4-5 0,2");
    REFUSES("-n 2 -bind-to user:0,32", "CPUs 32, but this job may use only 0-31");
    REFUSES("-n 2 -bind-to user:0,", "like user:0+2,1");
    PLACES("-n 1 -bind-to numa -membind firsttouch", "0-3/local:0");
    PLACES("-n 1 -membind none", "free");
    use_synthetic(TWO_SOCKETS);
    PLACES("-n 4 -bind-to rr --cpu-set 0-1,8", "0 1 8 0");
}

UNIT_TEST(impossible_placements_say_what_there_is)
{
    use_synthetic(TWO_SOCKETS);
    REFUSES("-n 5 --map-by core:PE=2", "need 10 cores, but there are 8");
    REFUSES("-n 1 --map-by numa:PE=5", "5 cores in one numa, but it has only 4");
    REFUSES("-n 5 --map-by ppr:2:numa", "room for only 4");
    REFUSES("--map-by ppr:5:numa", "5 cores in each numa, but one has only 4");
    REFUSES("-n 1 --cpu-set 15-16", "CPUs 15-16, but this job may use only 0-15");
    REFUSES("-n 1 --membind bind:1-2", "only: 0-1");
    REFUSES("-n 1 --shm-placement node:2", "only: 0-1");
    REFUSES("-n 2 --bind-to none --membind remote", "runs on all");
    REFUSES("--map-by cores:PE=0", "PE=0");
    REFUSES("--map-by ppr:numa", "ppr:N:OBJECT");
    REFUSES("--bind-to l4cache", "l3cache");
    use_synthetic("core:2 pu:1");
    REFUSES("--map-by l3cache", "reports none");
    use_synthetic("lots of cores");
    REFUSES("-n 1", "HWLOC_SYNTHETIC");
}

/* default.c has the rules for every size. */
UNIT_TEST(the_default)
{
    use_synthetic("package:2 numa:1 l3:2 core:4 pu:1");
    PLACES("-n 1", "free");
    PLACES("-n 2", "0-3 0-3");
    PLACES("-n 3", "0-3 4-7 8-15");
    PLACES("-n 9", "0-3 0-3 0-3 4-7 4-7 8-11 8-11 12-15 12-15");
    PLACES("-n 2 --bind-to none", "free free");
    PLACES("--map-by ppr:2:node", "0-3 0-3");
    PLACES("-n 2 --cpu-set 2-7", "4-7 4-7");
    PLACES("OMP_NUM_THREADS=2 -n 2", "0-7 8-15");
    PLACES("OMP_NUM_THREADS=5 -n 3", "0-4 5-9 10-15");
    PLACES("MKL_NUM_THREADS=4 -n 2", "0-7 8-15");
    PLACES("OMP_PLACES=cores -n 4", "0-3 4-7 8-11 12-15");
    PLACES("OMP_PLACES=cores OMP_PROC_BIND=false -n 2", "0-3 0-3");
    PLACES("GOMP_CPU_AFFINITY=0-15 -n 2", "0-7 8-15");
    PLACES("KMP_AFFINITY=explicit,proclist=[0-15] -n 2", "0-7 8-15");
    WARNS("GOMP_CPU_AFFINITY=0-15 -n 2 --bind-to none", "free free", "several ranks");
    PLACES("OMP_NUM_THREADS=2 OMP_PROC_BIND=spread -n 2", "0,4 8,12");
    PLACES("OMP_NUM_THREADS=2 OMP_PROC_BIND=close -n 2", "0-7 8-15");
    PLACES("OMP_NUM_THREADS=2 OMP_PLACES={6},{7} -n 1", "free");
    PLACES("-n 2 env OMP_NUM_THREADS=8", "0-7 8-15");
    PLACES("-n 1 a : -n 3 -env OMP_NUM_THREADS 5", "0 1-5 6-10 11-15");
    WARNS("OMP_NUM_THREADS=3,3 -n 2", "0-7 8-15", "18 threads on 16 CPUs");
    WARNS("OMP_NUM_THREADS=2 -n 2 --bind-to core", "0 1", "slot:PE=2");
    WARNS("OMP_PROC_BIND=true -n 2 --bind-to none", "free free", "several ranks");
    use_synthetic("package:1 core:4 pu:1");
    PLACES("-n 2", "free free");
}

UNIT_TEST(the_spellings_of_open_mpi)
{
    use_synthetic(TWO_SOCKETS);
    PLACES("-n 3 -npersocket 2 --bind-to-core", "0,8 1,9 4,12");
    PLACES("--ppr 2:socket --rank-by span --bind-to core", "0,8 4,12 1,9 5,13");
    PLACES("-n 3 --map-by socket --rank-by slot --bind-to core", "0,8 4,12 1,9");
    PLACES("-n 3 --map-by socket --rank-by core --bind-to core", "0,8 1,9 4,12");
    PLACES("--map-by pe-list=5,1-2:ordered", "5,13 1,9 2,10");
    PLACES("--map-by pe-list=1,5", "1,5,9,13 1,5,9,13");
    PLACES("-n 2 --cpu-list 6,2 --bind-to cpu-list:ordered", "6,14 2,10");
    PLACES("-n 2 --cpu-list 2-3 --use-hwthread-cpus --bind-to hwthread", "1 9");
    WARNS("-n 2 --cpu-set 2,6 --bind-to cpu-list:ordered", "2 6", "only some hardware threads");
    WARNS("-n 1 --cpu-set 2,6 --bind-to cpu-list", "2,6", "only some hardware threads");
    PLACES("-n 2 --cpu-set 2,6 --bind-to hwthread", "2 6");
    PLACES("-n 1 --cpu-set 2,10 --bind-to core", "2,10");
    PLACES("-n 8 --map-by core --rank-by socket", "0,8 4,12 1,9 5,13 2,10 6,14 3,11 7,15");
    PLACES("-n 3 --map-by slot:PE=2 --rank-by numa", "0-1,8-9 4-5,12-13 2-3,10-11");
    PLACES("-n 4 --map-by hwthread --rank-by core", "0 1 8 9");
    WARNS("-n 1 --rank-by socket", "free", "ignoring --rank-by");
    REFUSES("--cpu-list 8", "core 8, but this job may use only 0-7");
    REFUSES("-n 9 --nooversubscribe", "9 ranks on 8 cores");
    REFUSES("--nolocal", "no machine");
    PLACES("-n 2 --mca rmaps_base_mapping_policy socket:PE=1", "0,8 4,12");
    PLACES("PRTE_MCA_hwloc_default_binding_policy=none -n 2", "free free");
    PLACES("OMPI_MCA_hwloc_base_binding_policy=none -n 2 --bind-to core", "0,8 1,9");
    PLACES("HYDRA_BINDING=core:2 HYDRA_MEMBIND=interleave -n 1", "0-1,8-9/interleave:0-1");
    WARNS("HYDRA_BINDING=gpu -n 1", "free", "ignoring HYDRA_BINDING=gpu");
    WARNS("-n 1 --mca rmaps_dist_device mlx5_0", "free", "rmaps_dist_device");
    write_file("tune",
               "# mine\nhwloc_base_binding_policy = core\n-x OMP_NUM_THREADS = 3 --mca btl self\n");
    WARNS("-n 1 --tune tune", "0,8", "3 threads");
    use_synthetic("package:1 core:4 pu:2");
    WARNS("-n 2 --cpu-set 0-1 --bind-to core", "0-1 0-1", "--cpu-list");
}

UNIT_TEST(the_variables_of_intel_mpi)
{
    use_synthetic(TWO_SOCKETS);
    PLACES("I_MPI_PIN=off I_MPI_PIN_DOMAIN=core -n 2", "free free");
    PLACES("I_MPI_PIN_DOMAIN=core -n 4", "0,8 1,9 4,12 5,13");
    PLACES("I_MPI_PIN_DOMAIN=core I_MPI_PIN_ORDER=scatter -n 3", "0,8 4,12 1,9");
    PLACES("I_MPI_PIN_DOMAIN=4:compact I_MPI_PIN_ORDER=compact -n 2", "0-1,8-9 2-3,10-11");
    PLACES("I_MPI_PIN_DOMAIN=omp OMP_NUM_THREADS=10 -n 1", "0-4,8-12");
    PLACES("I_MPI_PIN_DOMAIN=auto -n 2", "0-3,8-11 4-7,12-15");
    PLACES("I_MPI_PIN_DOMAIN=[0x5,300] -n 2", "0,2 8-9");
    PLACES("I_MPI_PIN_PROCESSOR_LIST=6-7,1 -n 3", "6 7 1");
    PLACES("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=0,8 -n 1", "1-7,9-15");
    PLACES("I_MPI_PERHOST=1", "free");
    WARNS("I_MPI_PERHOST=all -n 1", "free", "ignoring I_MPI_PERHOST=all");
    REFUSES("I_MPI_PIN_PROCESSOR_LIST=16 -n 1", "following I_MPI_PIN_PROCESSOR_LIST=16");
    WARNS("I_MPI_PIN_DOMAIN=4:scatter -n 1", "free", "I_MPI_PIN_DOMAIN=4:scatter");
    WARNS("I_MPI_PIN_CELL=unit -n 1", "free", "I_MPI_PIN_CELL");
    WARNS("I_MPI_PIN_DOMAIN=socket -n 1 --bind-to core", "0,8", "the command line");
}

UNIT_TEST(each_program_has_its_own_placement)
{
    use_synthetic("package:2 numa:1 core:4 pu:1");
    PLACES("--bind-to core -n 1 a : -n 2", "0 1 2");
    PLACES("--bind-to core -n 1 a : -n 2 --map-by slot:PE=3", "0 1-3 4-6");
    PLACES("-n 1 --cpu-set 6 a : -n 2 --cpu-set 1-2 --bind-to core", "6 1 2");
    PLACES("-n 4 a : -n 4 --bind-to core", "4-7 4-7 4-7 4-7 0 1 2 3");
    PLACES("-n 1 --bind-to none --membind bind:1 a : -n 1 --membind none b : -n 1",
           "free/bind:1 free/default free/bind:1");
    PLACES("-n 1 -env I_MPI_PIN_PROCESSOR_LIST 5 a : -n 1 -env I_MPI_PIN_PROCESSOR_LIST 3", "5 3");
}

UNIT_TEST(an_allocation_gives_the_defaults)
{
    use_synthetic("package:2 numa:1 core:2 pu:1");
    PLACES("SLURM_JOB_ID=1 SLURM_NTASKS=2", "0-1 0-1");
    PLACES("SLURM_JOB_ID=1 SLURM_TASKS_PER_NODE=2 SLURM_CPUS_PER_TASK=2", "0-1 2-3");
    PLACES("SLURM_JOB_ID=1 SLURM_NTASKS=1 SLURM_CPUS_PER_TASK=4 -n 2", "0-1 0-1");
    WARNS("SLURM_JOB_ID=1 SLURM_NNODES=2 SLURM_NTASKS=8", "0-1 0-1 2-3 2-3", "2 machines");
    PLACES("PE_HOSTFILE=x NHOSTS=1 NSLOTS=3", "0-1 0-1 2-3");
    write_file("nodes", "a\na\n");
    PLACES("PBS_NODEFILE=nodes NCPUS=4", "0-1 2-3");
    write_file("nodes", "a\na\nb\nc\n");
    WARNS("PBS_NODEFILE=nodes -n 1", "free", "PBS has granted 3 machines");
}

/* Each package has plain memory and a small fast node, and a large slow one serves both. */
UNIT_TEST(memory_tiers)
{
    use_synthetic("[numa(memory=900000000)] package:2 [numa(memory=80000000)] "
                  "[numa(memory=10000000)] core:2 pu:1");
    PLACES("-n 2 --map-by package --membind high-capacity",
           "0-1/high-capacity:4 2-3/high-capacity:4");
    REFUSES("-n 1 --membind high-bandwidth", "does not tell");
#if HWLOC_API_VERSION >= 0x20300
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
        hwloc_memattr_set_value(
            topology, HWLOC_MEMATTR_ID_BANDWIDTH, node,
            &(struct hwloc_location){HWLOC_LOCATION_TYPE_CPUSET, {node->cpuset}}, 0,
            node->os_index % 2 ? 500 : 100);
    hwloc_topology_export_xml(topology, "machine.xml", 0);
    hwloc_topology_destroy(topology);
    unsetenv("HWLOC_SYNTHETIC");
    setenv("HWLOC_XMLFILE", "machine.xml", true);
    PLACES("-n 2 --map-by package --membind high-bandwidth",
           "0-1/high-bandwidth:1 2-3/high-bandwidth:3");
    PLACES("-n 1 --membind high-bandwidth", "free/high-bandwidth:1,3");
#endif
}

UNIT_TEST(eight_nodes_with_two_caches_each)
{
    use_synthetic(EIGHT_NODES);
    PLACES("-n 8", "0-3 4-7 8-11 12-15 16-19 20-23 24-27 28-31");
    PLACES("-n 3 --map-by l3cache", "0-1 2-3 4-5");
    PLACES("-n 9 --map-by numa --bind-to l3cache", "0-1 4-5 8-9 12-13 16-17 20-21 24-25 28-29 2-3");
    PLACES("-n 3 --map-by package --bind-to numa", "0-3 16-19 4-7");
    PLACES("-n 2 --map-by numa --membind remote", "0-3/remote:4 4-7/remote:5");
    PLACES("-n 2 --map-by numa --membind local", "0-3/local:0 4-7/local:1");
    PLACES("-n 1 --membind interleave", "free/interleave:0-7");
    PLACES("-n 1 --membind preferred:6", "free/preferred:6");
}

UNIT_TEST(hybrid_cores)
{
    use_recording("package:1 l3:1 l2:3 core:2 pu:1", "0-5", "2-3");
    PLACES("-n 5 --map-by core", "2 3 0 1 4");
    PLACES("-n 2 --map-by l2cache", "2-3 0-1");
    PLACES("-n 1 --map-by package:PE=2", "2-3");
    PLACES("--core-kind performance", "2-3 2-3");
    PLACES("-n 3 --core-kind efficiency --bind-to core", "0 1 4");
    PLACES("OMP_NUM_THREADS=1 OMP_PLACES=cores -n 2", "2 3");
    use_synthetic(TWO_SOCKETS);
    REFUSES("--core-kind efficiency", "no efficiency core");
}

UNIT_TEST(a_node_with_memory_only)
{
    use_synthetic("[numa] package:2 [numa] core:2 pu:1");
    PLACES("-n 3 --map-by numa", "0-1 2-3 0-1");
    PLACES("-n 3 --membind bind:2", "0-1/bind:2 0-1/bind:2 2-3/bind:2");
    PLACES("-n 2 --membind remote", "0-1/remote:1 2-3/remote:0");
    PLACES("-n 1 --cpu-set 0-1 --membind remote", "0-1/remote:1");
}

UNIT_TEST(a_restricted_cpuset)
{
    use_recording("package:2 [numa] core:4 pu:1", "1-3,6", NULL);
    PLACES("--map-by core", "1 2 3 6");
    PLACES("-n 5 --map-by numa --bind-to core", "1 6 2 3 1");
    PLACES("-n 4", "1-3 1-3 1-3 6");
    REFUSES("-n 1 --cpu-set 0", "only 1-3,6");
}

UNIT_TEST(rank_files)
{
    use_synthetic(TWO_SOCKETS);
    write_file("ranks",
               "\xef\xbb\xbf# plan\r\n\r\n RANK\t1 = LocalHost Slot=1:0-1 # why\r\n"
               "rank 0=+n0 slot=2\rrank 2=localhost slot=0:3,1:*\nrank 3=localhost cpus=9");
    PLACES("--rankfile ranks", "2,10 4-5,12-13 3-7,11-15 9");
    PLACES("-n 1 --map-by rankfile:file=ranks", "2,10");
    WARNS("-n 1 --rankfile ranks --bind-to none", "2,10", "ignoring --bind-to");
    REFUSES("-n 5 --rankfile ranks", "no line for rank 4");
    REFUSES("--rankfile ranks --cpu-set 0-3", "line 3: that asks for CPUs 4-5,12-13");
    write_file("ranks", "rank 0=localhost slot=0\r\n\r\nrank 0=localhost slot=1\r\n");
    REFUSES("--rankfile ranks", "ranks, line 3: rank 0 has a line already");
    write_file("ranks", "rank 0=localhost slot=1:4");
    REFUSES("--rankfile ranks", "line 1: there is no core 4; the package has 0 to 3");
    write_file("ranks", "rank 0=localhost");
    REFUSES("--rankfile ranks", "line 1: write each line like");
    REFUSES("--rankfile absent", "cannot read the rank file absent");
}

/* Whatever is asked for is either refused, or gives every rank some CPUs and only allowed ones. */
UNIT_TEST(random_requests_stay_inside_the_cpuset)
{
    static const char *const objects[] = {"hwthread", "core",    "l2cache", "l3cache",
                                          "numa",     "package", "slot"};
    static const char *const extras[] = {"--rank-by=fill", "--use-hwthread-cpus", "--oversubscribe",
                                         "--rank-by=span"};
    struct id_set allowed, cpus;
    uint64_t seed = 8;
    int placed = 0;
    use_recording("package:2 numa:2 l3:1 l2:2 core:2 pu:2", "1-9,12,20-27", "4-7");
    id_set_parse(&allowed, "1-9,12,20-27");
    for (int round = 0; round < 300; round++) {
        char line[200], ppr[16] = "", pe[16] = "";
        int size = 1 + (int)unit_random(&seed, 12), ranks = 0;
        if (unit_random(&seed, 3) == 0)
            snprintf(ppr, sizeof ppr, "ppr:%u:", 1 + unit_random(&seed, 5));
        if (unit_random(&seed, 3) == 0)
            snprintf(pe, sizeof pe, ":PE=%u", 1 + unit_random(&seed, 5));
        const char *map = objects[unit_random(&seed, 7)], *bind = objects[unit_random(&seed, 6)];
        snprintf(line, sizeof line, "-n %d --map-by %s%s%s --bind-to %s %s", size, ppr, map, pe,
                 bind, extras[unit_random(&seed, 4)]);
        char *rest = outcome(line);
        if (strstr(rest, "refused") && (*ppr || *pe))
            continue;
        for (; rest; ranks++)
            if (!id_set_parse(&cpus, strsep(&rest, " ")) || !id_set_includes(&allowed, &cpus))
                fail_msg("'%s' gave '%s'", line, outcome(line));
        assert_int_equal(ranks, size);
        placed++;
    }
    assert_true(placed > 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_sockets_with_smt),
        cmocka_unit_test(the_spellings_of_mpich),
        cmocka_unit_test(impossible_placements_say_what_there_is),
        cmocka_unit_test(the_default),
        cmocka_unit_test(the_spellings_of_open_mpi),
        cmocka_unit_test(the_variables_of_intel_mpi),
        cmocka_unit_test(each_program_has_its_own_placement),
        cmocka_unit_test(an_allocation_gives_the_defaults),
        cmocka_unit_test(memory_tiers),
        cmocka_unit_test(eight_nodes_with_two_caches_each),
        cmocka_unit_test(hybrid_cores),
        cmocka_unit_test(a_node_with_memory_only),
        cmocka_unit_test(a_restricted_cpuset),
        cmocka_unit_test(rank_files),
        cmocka_unit_test(random_requests_stay_inside_the_cpuset),
    };
    clearenv();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
