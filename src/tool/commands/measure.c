#include "tool/commands/measure.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "tool/commands/measure_core.h"
#include "topo/limits.h"

#include <errno.h>
#include <numa.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    TRIPS = 200,
    LATENCY_TRIES = 10,
    BANDWIDTH_TRIES = 3,
    /* Either is meant to be well beyond the caches of the readers. */
    LEAST_BYTES = 256 * MIB,
    BYTES_PER_READER = 32 * MIB,
};

/* Threads that run one function, each on a CPU of its own, from the same moment. */
struct measure_team {
    void (*work)(struct measure_team *team, int member);
    int size;
    bool swaps;
    pthread_barrier_t barrier;
    int64_t best_time; /* member 0 writes it */
    double load_latency;
    uint64_t *words;
    size_t words_each;
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t line;
};

struct measure_member {
    struct measure_team *team;
    int index;
    pthread_t thread;
};

static void *member_main(void *argument)
{
    struct measure_member *member = argument;
    pthread_barrier_wait(&member->team->barrier);
    member->team->work(member->team, member->index);
    return NULL;
}

static void start_member(struct measure_member *member, int cpu)
{
    struct id_set one = {0};
    pthread_attr_t attributes;
    id_set_add(&one, cpu);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof one, (cpu_set_t *)&one);
    int failure = pthread_create(&member->thread, &attributes, member_main, member);
    if (failure)
        die("cannot start a thread on CPU %d: %s; check `ulimit -u`", cpu, strerror(failure));
    pthread_attr_destroy(&attributes);
}

static void run_team(struct measure_team *team, const struct id_set *cpus)
{
    struct measure_member *members = memory_zeroed(id_set_count(cpus), sizeof *members),
                          *next = members;
    team->size = id_set_count(cpus);
    team->best_time = INT64_MAX;
    pthread_barrier_init(&team->barrier, NULL, team->size);
    FOR_EACH_ID (cpu, cpus) {
        *next = (struct measure_member){.team = team, .index = (int)(next - members)};
        start_member(next++, cpu);
    }
    for (int i = 0; i < team->size; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&team->barrier);
    free(members);
}

static void pass_on(struct measure_team *team, uint64_t awaited)
{
    if (team->swaps) {
        for (uint64_t seen = awaited; !atomic_compare_exchange_weak_explicit(
                 &team->line, &seen, awaited + 1, memory_order_relaxed, memory_order_relaxed);)
            seen = awaited;
        return;
    }
    while (atomic_load_explicit(&team->line, memory_order_relaxed) != awaited)
        continue;
    atomic_store_explicit(&team->line, awaited + 1, memory_order_relaxed);
}

/* Member 0 makes the count odd, and member 1 makes it even. */
static void bounce(struct measure_team *team, int member)
{
    uint64_t awaited = member;
    for (int try = 0; try < LATENCY_TRIES; try++) {
        int64_t began = clock_now();
        for (int trip = 0; trip < TRIPS; trip++, awaited += 2)
            pass_on(team, awaited);
        if (member == 0)
            team->best_time = min64(team->best_time, clock_now() - began);
    }
}

static double time_bounces(int cpu, int other_cpu, bool swaps)
{
    struct measure_team team = {.work = bounce, .swaps = swaps};
    struct id_set cpus = {0};
    id_set_add(&cpus, cpu);
    id_set_add(&cpus, other_cpu);
    run_team(&team, &cpus);
    return (double)team.best_time / (2 * TRIPS);
}

double measure_latency(int cpu, int other_cpu)
{
    return time_bounces(cpu, other_cpu, false);
}

double measure_handover(int cpu, int other_cpu)
{
    return time_bounces(cpu, other_cpu, true);
}

/* One word of each cache line brings in the whole line. */
static void read_share(struct measure_team *team, int member)
{
    const uint64_t *words = team->words + member * team->words_each;
    for (int try = 0; try < BANDWIDTH_TRIES; try++) {
        int64_t began = clock_now();
        pthread_barrier_wait(&team->barrier);
        uint64_t sum = 0;
        for (size_t i = 0; i < team->words_each; i += CACHE_LINE / sizeof *words)
            sum += words[i];
        atomic_fetch_add_explicit(&team->line, sum, memory_order_relaxed); /* keeps the loop */
        pthread_barrier_wait(&team->barrier);
        if (member == 0)
            team->best_time = min64(team->best_time, clock_now() - began);
    }
}

/* Maps memory on a node for a team's readers, and sets team->words and team->words_each. */
static int map_on_node(struct measure_team *team, int readers, int node)
{
    bool has_choice = numa_available() >= 0 && numa_max_node() > 0;
    int64_t wanted = max64(LEAST_BYTES, (int64_t)readers * BYTES_PER_READER);
    int64_t room = limits_free_memory();
    if (has_choice && numa_node_size64(node, NULL) > 0)
        room = min64(room, numa_node_size64(node, NULL));
    size_t each = round_up(min64(wanted, room / 4) / readers + 1, CACHE_LINE);
    size_t bytes = each * readers;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail(MPI_ERR_NO_MEM, "cannot get %zu MiB to read: %s; raise `ulimit -v`",
                    bytes / MIB, strerror(errno));
    if (has_choice)
        numa_tonode_memory(memory, bytes, node);
    madvise(memory, bytes, MADV_HUGEPAGE);
    team->words = memset(memory, 1, bytes);
    team->words_each = each / sizeof(uint64_t);
    return MPI_SUCCESS;
}

int measure_bandwidth(const struct id_set *cpus, int node, double *gigabytes_per_second)
{
    struct measure_team team = {.work = read_share};
    TRY(map_on_node(&team, id_set_count(cpus), node));
    run_team(&team, cpus);
    size_t bytes = team.size * team.words_each * sizeof *team.words;
    munmap(team.words, bytes);
    *gigabytes_per_second = (double)bytes / (double)team.best_time;
    return MPI_SUCCESS;
}

static void chase_pointers(struct measure_team *team, int member)
{
    (void)member;
    team->load_latency = measure_load_latency(team->words, team->words_each * sizeof *team->words);
}

int measure_memory_latency(const struct id_set *cpus, int node, double *nanoseconds)
{
    struct measure_team team = {.work = chase_pointers};
    struct id_set first = {0};
    id_set_add(&first, id_set_next(cpus, -1));
    TRY(map_on_node(&team, 1, node));
    run_team(&team, &first);
    munmap(team.words, team.words_each * sizeof *team.words);
    *nanoseconds = team.load_latency;
    return MPI_SUCCESS;
}
