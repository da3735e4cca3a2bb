/* Runs random programs, one after another in one job: see program.h. On success it prints only a
 * line of totals, and with --warm-up the memory figures. */
#include "growth.h"
#include "program.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct options {
    uint64_t seed, programs, threads, steps, warm_up;
};

static struct options options = {.seed = 1, .programs = 1, .steps = INT_MAX};
static struct tally tally;
static uint64_t programs_run;

static _Noreturn void usage(void)
{
    fprintf(stderr,
            "usage: programs [OPTION NUMBER]...\n"
            "  --seed      of the first program; the others count up from it\n"
            "  --programs  how many to run\n"
            "  --threads   the most that a program may use, from 1 to %d; the default, 0, is one\n"
            "              thread without MPI_THREAD_MULTIPLE\n"
            "  --steps     cut each program short, to narrow a failure down\n"
            "  --warm-up   repeat the programs for so many seconds, then see if memory grows\n",
            MOST_STRANDS);
    exit(2);
}

static void parse(char **words)
{
    for (; *words; words += 2) {
        uint64_t *value = !strcmp(*words, "--seed")       ? &options.seed
                          : !strcmp(*words, "--programs") ? &options.programs
                          : !strcmp(*words, "--threads")  ? &options.threads
                          : !strcmp(*words, "--steps")    ? &options.steps
                          : !strcmp(*words, "--warm-up")  ? &options.warm_up
                                                          : NULL;
        char *end;
        if (!value || !words[1])
            usage();
        *value = strtoull(words[1], &end, 10);
        if (*end || end == words[1])
            usage();
    }
    if (options.threads > MOST_STRANDS || options.steps > INT_MAX)
        usage();
}

static void run_programs(void)
{
    struct program_options each = {options.threads ? (int)options.threads : 1, (int)options.steps};
    for (uint64_t i = 0; i < options.programs; i++, programs_run++)
        program_run(options.seed + i, &each, &tally);
}

static void print_totals(void)
{
    uint64_t own[] = {tally.operations, tally.bytes_checked}, sums[2];
    MPI_Reduce(own, sums, 2, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (world_rank == 0)
        printf("programs %" PRIu64 " operations %" PRIu64 " bytes %" PRIu64 "\n", programs_run,
               sums[0], sums[1]);
}

int main(int argc, char **argv)
{
    parse(argv + 1);
    if (options.warm_up)
        growth_prepare();
    /* Reusing large blocks saves most of the time that would go into page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    int level = options.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
    MPI_Init_thread(&argc, &argv, level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    if (provided < level || world_size > MOST_RANKS)
        wrong((struct label){0, "start"}, "this needs its thread level, and at most %d ranks",
              MOST_RANKS);

    if (options.warm_up)
        growth_check((double)options.warm_up, run_programs);
    else
        run_programs();
    print_totals();
    MPI_Finalize();
    return 0;
}
