#include "program.h"

#include "amount.h"
#include "pending.h"
#include "team.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int world_rank, world_size;
_Thread_local struct strand strand;

void wrong(struct label label, const char *format, ...)
{
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "wrong: seed %" PRIu64 ", strand %d, step %d (%s), rank %d: %s\n", strand.seed,
            strand.index, label.step, label.name, world_rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    _exit(1);
}

void expect_equal(struct label label, const char *what, long long seen, long long wanted)
{
    if (seen != wanted)
        wrong(label, "%s is %lld, not %lld", what, seen, wanted);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        wrong(strand.label, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}

/* One rank leaves MPI, for long enough that its peers take over its copies, yield or sleep. */
static void step_pause(void)
{
    static const unsigned microseconds[] = {20, 60, 200, 200, 1500, 1500, 7000, 12000};
    unsigned pause = one_in(PLAN, 300) ? 150000 : PICK(PLAN, microseconds);
    if ((int)below(PLAN, world_size) == world_rank)
        usleep(pause);
}

static const struct step {
    const char *name;
    void (*run)(void);
    size_t weight;
} steps[] = {
    {"send", step_send, 60},
    {"receive", step_receive, 60},
    {"transfer", step_transfer, 80},
    {"answer", step_answer, 100},
    {"burst", step_burst, 3},
    {"complete", step_complete, 40},
    {"exchange", step_exchange, 10},
    {"race", step_race, 4},
    {"decoy", step_decoy, 6},
    {"cancelled send", step_cancel_send, 6},
    {"cancelled receive", step_cancel_receive, 6},
    {"synchronous send", step_synchronous, 3},
    {"barrier", step_barrier, 4},
    {"data movement", step_movement, 16},
    {"reduction", step_reduction, 12},
    {"new communicator", step_new_team, 5},
    {"epoch", step_epoch, 8},
    {"pause", step_pause, 4},
};

/* Each strand leaves some kinds of step out and favours others. An even mix would never run long
 * without a collective, say, and so ranks would never be far apart. */
static size_t draw_weights(size_t weights[])
{
    static const size_t factors[] = {0, 0, 1, 1, 1, 4};
    size_t total = 0;
    while (total < 100) {
        total = 0;
        for (size_t i = 0; i < LENGTH_OF(steps); i++)
            total += weights[i] = steps[i].weight * PICK(PLAN, factors);
    }
    return total;
}

static void run_steps(int count)
{
    size_t weights[LENGTH_OF(steps)], total = draw_weights(weights);
    for (int number = 1; number <= count; number++) {
        size_t kind = 0;
        for (size_t ticket = below(PLAN, total); ticket >= weights[kind]; kind++)
            ticket -= weights[kind];
        strand.label = (struct label){number, steps[kind].name};
        steps[kind].run();
    }
    strand.label = (struct label){count + 1, "finish"};
}

struct launch {
    pthread_t thread;
    struct strand strand;
    int most_steps;
};

static void *run_strand(void *argument)
{
    static const size_t tag_varieties[] = {1, 3, 1000};
    struct launch *launch = argument;
    strand = launch->strand;
    strand.plan.state = mix(strand.seed, strand.index);
    strand.own.state = mix(strand.plan.state, world_rank);
    strand.tag_variety = PICK(PLAN, tag_varieties);
    amounts_start();
    teams_start();
    run_steps((int)smaller(between(PLAN, 50, 400), launch->most_steps));
    windows_finish();
    teams_finish();
    pending_finish();
    launch->strand.tally = strand.tally;
    return NULL;
}

static MPI_Comm duplicate_world(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return comm;
}

static void run_strands(struct launch launches[], int count)
{
    for (int i = 1; i < count; i++)
        if (pthread_create(&launches[i].thread, NULL, run_strand, &launches[i]) != 0)
            wrong((struct label){0, "start"}, "cannot start a thread");
    run_strand(&launches[0]);
    for (int i = 1; i < count; i++)
        pthread_join(launches[i].thread, NULL);
}

void program_run(uint64_t seed, const struct program_options *options, struct tally *tally)
{
    struct dice dice = {seed};
    struct launch launches[MOST_STRANDS];
    int count = (int)between(&dice, 1, options->most_strands);
    MPI_Comm shared = count > 1 ? duplicate_world() : MPI_COMM_NULL;
    for (int i = 0; i < count; i++) {
        launches[i] = (struct launch){.strand = {.seed = seed, .index = i, .shared = shared},
                                      .most_steps = options->most_steps};
        launches[i].strand.base = i == 0 && one_in(&dice, 2) ? MPI_COMM_WORLD : duplicate_world();
        launches[i].strand.aside = duplicate_world();
    }

    void *attached;
    int attached_bytes;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    run_strands(launches, count);
    MPI_Buffer_detach(&attached, &attached_bytes);

    for (int i = 0; i < count; i++) {
        struct strand *ended = &launches[i].strand;
        tally->operations += ended->tally.operations;
        tally->bytes_checked += ended->tally.bytes_checked;
        if (ended->base != MPI_COMM_WORLD)
            MPI_Comm_free(&ended->base);
        MPI_Comm_free(&ended->aside);
    }
    if (shared != MPI_COMM_NULL)
        MPI_Comm_free(&shared);
}
