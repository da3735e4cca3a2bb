/* State that the C library keeps once, and each process needs for itself. */
#include "host/process.h"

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
OVERRIDE(strtok);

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
