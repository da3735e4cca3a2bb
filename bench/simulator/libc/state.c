/* State that the C library keeps once, and each process needs for itself. */
#include "host/scheduler.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

OVERRIDE(random);
OVERRIDE(srandom);
OVERRIDE(rand);
OVERRIDE(srand) __attribute__((alias("simulated_srandom")));
OVERRIDE(srand48);
OVERRIDE(drand48);
OVERRIDE(lrand48);
OVERRIDE(mrand48);
OVERRIDE(seed48);
OVERRIDE(lcong48);
OVERRIDE(initstate);
OVERRIDE(strtok);
OVERRIDE(getopt);
OVERRIDE(getopt_long);
OVERRIDE(getopt_long_only);

enum { RANDOM_STATE_WORDS = 32 }; /* as glibc's, so that the numbers are the same */

static struct state {
    struct random_data random;
    int32_t random_words[RANDOM_STATE_WORDS];
    struct drand48_data drand48;
    char *tokens;
} states[MOST_RANKS + 1];

static struct state *own(void)
{
    return &states[current->rank];
}

void simulated_srandom(unsigned seed)
{
    initstate_r(seed, (char *)own()->random_words, sizeof own()->random_words, &own()->random);
}

long simulated_random(void)
{
    int32_t result;
    if (!own()->random.state)
        simulated_srandom(1);
    random_r(&own()->random, &result);
    return result;
}

int simulated_rand(void)
{
    return (int)simulated_random();
}

void simulated_srand48(long seed)
{
    srand48_r(seed, &own()->drand48);
}

unsigned short *simulated_seed48(unsigned short seed[3])
{
    seed48_r(seed, &own()->drand48);
    return own()->drand48.__old_x;
}

void simulated_lcong48(unsigned short parameters[7])
{
    lcong48_r(parameters, &own()->drand48);
}

char *simulated_initstate(unsigned seed, char *words, size_t bytes)
{
    initstate_r(seed, words, bytes, &own()->random);
    return (char *)own()->random_words;
}

double simulated_drand48(void)
{
    double result;
    drand48_r(&own()->drand48, &result);
    return result;
}

long simulated_lrand48(void)
{
    long result;
    lrand48_r(&own()->drand48, &result);
    return result;
}

long simulated_mrand48(void)
{
    long result;
    mrand48_r(&own()->drand48, &result);
    return result;
}

char *simulated_strtok(char *text, const char *delimiters)
{
    return strtok_r(text, delimiters, &own()->tokens);
}

/* The C library hides its place within `-ab`, so a process parses its options in one turn. */
static int keep_turn_after(int option)
{
    enum { ACCESSES_PER_OPTION = 100000 };
    scheduler_switches_held = option == -1 ? 0 : ACCESSES_PER_OPTION;
    return option;
}

int simulated_getopt(int count, char *const *words, const char *letters)
{
    return keep_turn_after(getopt(count, words, letters));
}

int simulated_getopt_long(int count, char *const *words, const char *letters,
                          const struct option *names, int *index)
{
    return keep_turn_after(getopt_long(count, words, letters, names, index));
}

int simulated_getopt_long_only(int count, char *const *words, const char *letters,
                               const struct option *names, int *index)
{
    return keep_turn_after(getopt_long_only(count, words, letters, names, index));
}
